// Package notebook reads the Python in a Jupyter notebook of format 4.
package notebook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"gate/domain/source/internal/embedded"
	"gate/domain/text"
)

type header struct {
	Format   int `json:"nbformat"`
	Metadata struct {
		Kernel struct {
			Language string `json:"language"`
		} `json:"kernelspec"`
		Language struct {
			Name string `json:"name"`
		} `json:"language_info"`
	} `json:"metadata"`
}

// Python returns the code cells as one program. It is empty for a notebook in another language.
func Python(content []byte) (*embedded.Code, error) {
	var h header
	if err := json.Unmarshal(content, &h); err != nil {
		return nil, fmt.Errorf("the notebook is not valid JSON: %w", err)
	} else if h.Format < 4 {
		return nil, errors.New("the notebook's format is older than 4; save it again with Jupyter")
	}
	code := embedded.New(content)
	if language := cmp.Or(h.Metadata.Language.Name, h.Metadata.Kernel.Language, "python"); !strings.Contains(strings.ToLower(language), "python") {
		return code, nil
	}
	root, err := hujson.Parse(content) // unlike encoding/json, it tells where each value stands
	for _, cell := range elements(member(root, "cells")) {
		if stringOf(member(cell, "cell_type")) == "code" {
			addCell(code, elements(member(cell, "source")))
		}
	}
	return code, err
}

func member(v hujson.Value, name string) hujson.Value {
	if object, ok := v.Value.(*hujson.Object); ok {
		for _, m := range object.Members {
			if stringOf(m.Name) == name {
				return m.Value
			}
		}
	}
	return hujson.Value{}
}

// elements takes any other value for a list of one, as the format does with a cell's source.
func elements(v hujson.Value) []hujson.Value {
	if array, ok := v.Value.(*hujson.Array); ok {
		return array.Elements
	}
	return []hujson.Value{v}
}

func stringOf(v hujson.Value) string {
	if literal, ok := v.Value.(hujson.Literal); ok && literal.Kind() == '"' {
		return literal.String()
	}
	return ""
}

// pythonMagics are those of IPython's commands that run Python.
var pythonMagics = []string{"time", "timeit", "prun", "capture", "debug"}

// command matches a line for IPython or the shell: its indentation, any assignment, the name and the rest.
var command = text.Pattern(`^(\s*)([\w, ]+=\s*)?(?:%%?([A-Za-z]\w*)(?: +-\w(?: ?\d+)?)*|![^=]|\?|[\w.]+\?\??$)(.*)`)

func addCell(code *embedded.Code, pieces []hujson.Value) {
	continued := false // a command's line ended in a backslash
	for _, piece := range pieces {
		for line := range strings.Lines(stringOf(piece)) {
			line = strings.TrimRight(line, "\r\n")
			if continued {
				continued = strings.HasSuffix(line, `\`)
				continue
			}
			switch m, wholeCell := command().FindStringSubmatch(line), strings.HasPrefix(line, "%%"); {
			case m == nil:
			case !slices.Contains(pythonMagics, m[3]):
				if wholeCell {
					return
				}
				line, continued = m[1]+m[2]+"...", strings.HasSuffix(line, `\`)
			case wholeCell:
				continue
			default:
				line = m[1] + m[2] + strings.TrimSpace(m[4])
			}
			code.AddQuoted(piece.StartOffset, line)
		}
	}
}
