package page

import (
	"fmt"
	"maps"
	"slices"

	"gate/domain/timeline"
)

// A picture is a plan's steps in columns, each to the right of those that it waits for.
type picture struct {
	Width, Height int
	Boxes         []box
	Arrows        []string // SVG paths
}

type box struct {
	nodeView
	X, Y          int
	Name, Caption string // the key and the title, cut to fit
}

const (
	maxPictureSteps = 100 // more could not be read
	boxWidth        = 176
	boxHeight       = 48
	columnWidth     = boxWidth + 44
	rowHeight       = boxHeight + 14
	pictureMargin   = 4
	boxCharacters   = 24
)

func draw(line *timeline.Timeline, steps []nodeView) (p picture) {
	if len(steps) < 2 || len(steps) > maxPictureSteps {
		return p
	}
	order := line.Order()
	columns := map[int][]nodeView{}
	for _, step := range steps {
		columns[order.Depth(step.Node)] = append(columns[order.Depth(step.Node)], step)
	}
	var rows int
	for _, column := range columns {
		rows = max(rows, len(column))
	}
	placed := map[*timeline.Node]box{}
	for x, depth := range slices.Sorted(maps.Keys(columns)) {
		for y, step := range columns[depth] {
			b := box{
				nodeView: step, X: pictureMargin + x*columnWidth, Y: pictureMargin + y*rowHeight + (rows-len(columns[depth]))*rowHeight/2,
				Name: fit(step.Key), Caption: fit(step.Title),
			}
			placed[step.Node], p.Boxes = b, append(p.Boxes, b)
			p.Width, p.Height = max(p.Width, b.X+boxWidth+pictureMargin), max(p.Height, b.Y+boxHeight+pictureMargin)
		}
	}
	for _, to := range p.Boxes {
		before := line.Prerequisites(to.Node)
		for _, step := range before {
			// An arrow that follows from others would only clutter.
			if from, shown := placed[step]; shown && !slices.ContainsFunc(before, func(other *timeline.Node) bool { return order.Precedes(step, other) }) {
				x1, y1, x2, y2 := from.X+boxWidth, from.Y+boxHeight/2, to.X-2, to.Y+boxHeight/2
				p.Arrows = append(p.Arrows, fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, x2-20, y1, x2-28, y2, x2, y2))
			}
		}
	}
	return p
}

func fit(label string) string {
	if runes := []rune(label); len(runes) > boxCharacters {
		return string(runes[:boxCharacters-1]) + "…"
	}
	return label
}
