//go:build cgo

package php

import (
	"strings"

	"gate/domain/source"
	"gate/domain/source/internal/embedded"
	"gate/domain/text"
)

// bladeStart matches the start of anything in a Blade template that is, or hides, code.
var bladeStart = text.Pattern(`@\{\{|\{\{--|\{\{|\{!!|<\?php|<\?=|\s:[\w.-]+="|\B@\w+(?:[ \t]*\()?`)

var (
	bladeLoops = map[string]string{"foreach": "foreach", "forelse": "foreach", "for": "for"}
	cssRules   = source.Words("container import media scope supports")
)

// blade returns the code of one of Laravel's templates.
func blade(content []byte) *embedded.Code {
	code, rest, inComponent := embedded.New(content), string(content), false
	code.Add(0, "<?php")
	through := func(end string) (text string) {
		text, rest, _ = strings.Cut(rest, end)
		return text
	}
	for {
		at := bladeStart().FindStringIndex(rest)
		if at == nil {
			return code
		}
		start := rest[at[0]:at[1]]
		if tag := strings.LastIndexByte(rest[:at[0]], '<'); tag >= 0 {
			inComponent = strings.HasPrefix(rest[tag:], "<x-") || strings.HasPrefix(rest[tag:], "<livewire:")
		}
		rest = rest[at[1]:]
		offset, directive := len(content)-len(rest), strings.Trim(start, "@ \t(")
		switch {
		case start == "{{--":
			through("--}}")
		case start == "@verbatim":
			through("@endverbatim")
		case start == "{{":
			code.Add(offset, "["+through("}}")+"];")
		case start == "{!!":
			code.Add(offset, "["+through("!!}")+"];")
		case start == "@php":
			code.Add(offset, through("@endphp")+";")
		case start[0] == '<':
			code.Add(offset, through("?>")+";")
		case strings.HasSuffix(start, `"`) && inComponent: // on other elements it is Alpine's or Vue's
			code.Add(offset, "["+through(`"`)+"];")
		case strings.HasSuffix(start, "(") && !cssRules()[directive]:
			arguments := rest[:closing(rest)]
			if rest = rest[len(arguments):]; bladeLoops[directive] != "" {
				code.Add(offset, bladeLoops[directive]+" ("+arguments+") {}")
			} else if class, _, _ := strings.Cut(arguments, ","); directive == "use" {
				code.Add(offset, "use "+strings.Trim(class, `'" `)+";")
			} else {
				code.Add(offset, "["+arguments+"];")
			}
		}
	}
}

// closing returns the offset of the first parenthesis that closes one before the code, or the code's length.
func closing(code string) int {
	var quote byte
	for i, depth := 0, 0; i < len(code); i++ {
		switch c := code[i]; {
		case quote != 0 && c == '\\':
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == '(':
			depth++
		case c == ')':
			if depth--; depth < 0 {
				return i
			}
		}
	}
	return len(code)
}
