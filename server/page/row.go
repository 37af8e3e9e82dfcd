package page

import (
	"html"
	"html/template"
	"strconv"
	"strings"
)

// Row writes a line of the diff. A page has thousands, on which a template spends most of its time.
func (f fileView) Row(line diffLine) template.HTML {
	var b strings.Builder
	write := func(markup ...string) {
		for _, part := range markup {
			b.WriteString(part)
		}
	}
	escaped := html.EscapeString
	write(`<tr class="`, string(line.Kind), `"`)
	if line.ID != "" {
		write(` id="`, line.ID, `"`)
	}
	write(">")
	for side, number := range []int{line.Old, line.New} {
		switch isOwn := side == 1 || line.Kind == removed; {
		case number == 0:
			write("<td></td>")
		case isOwn && line.Write != "":
			write(`<td><a class="here" href="`, escaped(line.Write), `">`, strconv.Itoa(number), "</a></td>")
		default:
			write("<td>", strconv.Itoa(number), "</td>")
		}
	}
	if m := line.Margin; m.Sign != "" {
		write(`<td><b class="`, m.Class, `" role="img" title="`, escaped(m.Words), `">`, m.Sign, "</b></td>")
	} else {
		write("<td></td>")
	}
	write("<td>", escaped(line.Sign), "</td><td>")
	for _, s := range line.Spans {
		switch {
		case s.Omitted > 0:
			class, words := "badge warn", " more bytes"
			if s.Same {
				class, words = "badge", " unchanged bytes"
			}
			link := f.WholeLink(f.side(line.Kind == removed))
			write(`<a class="`, class, `" href="`, escaped(link), `">`, strconv.Itoa(s.Omitted), words, "</a>")
		case s.Changed:
			write("<mark>", escaped(s.Text), "</mark>")
		case s.Class != "":
			write(`<span class="`, s.Class, `">`, escaped(s.Text), "</span>")
		default:
			write(escaped(s.Text))
		}
	}
	if line.Ending != "" {
		write(`<mark class="ending">`, line.Ending, "</mark>")
	}
	write("</td></tr>")
	return template.HTML(b.String())
}
