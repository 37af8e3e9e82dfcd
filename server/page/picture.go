package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gate/domain/timeline"
)

// A picture is a plan's steps in columns, each to the right of those that it waits for.
type picture struct {
	Width, Height int
	Boxes         []*box
	Arrows, Lanes []string // SVG paths, with and without a tip
}

// A box is a step's place. One with no step is a lane, which carries arrows
// across a column so that none seems to come from a box that it passes.
type box struct {
	nodeView
	X, Y   int
	column int
	from   []*box // in the column before
	lane   *box   // the one that carries its arrows through the next column
}

const (
	maxPictureSteps = 100 // more could not be read
	maxShrunkWidth  = 1100
	boxWidth        = 196
	boxHeight       = 48
	boxCharacters   = 28
	columnGap       = 40
	rowGap          = 14
	pictureMargin   = 4
)

// Shrinks reports whether the picture is still legible when scaled to the page.
func (p picture) Shrinks() bool { return p.Width <= maxShrunkWidth }

// Name returns the step's key, cut to fit beside its status.
func (b *box) Name() string { return fit(b.Key, boxCharacters/2) }

// Caption returns the step's title, cut to fit.
func (b *box) Caption() string { return fit(b.Title, boxCharacters) }

func (b *box) height() int {
	if b.Node == nil {
		return 0
	}
	return boxHeight
}

func (b *box) middle() int { return b.Y + b.height()/2 }

// pull is the height at which the box's arrows would be shortest.
func (b *box) pull() (y int) {
	for _, from := range b.from {
		y += from.middle()
	}
	return y / max(1, len(b.from))
}

func draw(line *timeline.Timeline, steps []nodeView) (p picture) {
	if len(steps) < 2 || len(steps) > maxPictureSteps {
		return p
	}
	columns := columnsOf(line, steps)
	heights := make([]int, len(columns))
	for x, column := range columns {
		for _, b := range column {
			heights[x] += b.height() + rowGap
		}
	}
	p.Width, p.Height = len(columns)*(boxWidth+columnGap)-columnGap+2*pictureMargin, slices.Max(heights)-rowGap+2*pictureMargin
	for x, column := range columns {
		slices.SortStableFunc(column, func(a, b *box) int { return cmp.Compare(a.pull(), b.pull()) })
		y := pictureMargin + (slices.Max(heights)-heights[x])/2
		for _, b := range column {
			b.X, b.Y, y = pictureMargin+x*(boxWidth+columnGap), y, y+b.height()+rowGap
			p.add(b)
		}
	}
	return p
}

func (p *picture) add(b *box) {
	for _, from := range b.from {
		path := fmt.Sprintf("M%d %dC%d %[2]d %[4]d %d %d %[5]d", b.X-columnGap, from.middle(), b.X-20, b.X-28, b.middle(), b.X-8)
		if b.Node == nil {
			p.Lanes = append(p.Lanes, fmt.Sprintf("%sH%d", path, b.X+boxWidth))
		} else {
			p.Arrows = append(p.Arrows, fmt.Sprintf("%sH%d", path, b.X-1))
		}
	}
	if b.Node != nil {
		p.Boxes = append(p.Boxes, b)
	}
}

func columnsOf(line *timeline.Timeline, steps []nodeView) [][]*box {
	line = withFinishingLast(line, steps)
	order := line.Order()
	var depths []int
	for _, step := range steps {
		depths = append(depths, order.Depth(line.Node(step.ID)))
	}
	depths = slices.Compact(slices.Sorted(slices.Values(depths)))
	columns, boxes := make([][]*box, len(depths)), map[*timeline.Node]*box{}
	place := func(b *box) *box {
		columns[b.column] = append(columns[b.column], b)
		return b
	}
	for _, step := range steps {
		n := line.Node(step.ID)
		boxes[n] = place(&box{nodeView: step, column: slices.Index(depths, order.Depth(n))})
	}
	for _, step := range steps {
		to, before := boxes[line.Node(step.ID)], line.Prerequisites(line.Node(step.ID))
		for _, earlier := range before {
			from := boxes[earlier]
			// An arrow that follows from others would only clutter.
			if from == nil || slices.ContainsFunc(before, func(other *timeline.Node) bool { return order.Precedes(earlier, other) }) {
				continue
			}
			for ; from.column+1 < to.column; from = from.lane {
				if from.lane == nil {
					from.lane = place(&box{column: from.column + 1, from: []*box{from}})
				}
			}
			to.from = append(to.from, from)
		}
	}
	return columns
}

// withFinishingLast has each finishing step wait for the steps before it. It names none, since they had all landed.
func withFinishingLast(line *timeline.Timeline, steps []nodeView) *timeline.Timeline {
	nodes := slices.Clone(line.Nodes)
	var landed []string
	for i, n := range nodes {
		if n.Finishing {
			nodes[i].DependsOn = slices.Concat(n.DependsOn, landed)
		}
		if n.Status == timeline.Approved && slices.ContainsFunc(steps, func(s nodeView) bool { return s.ID == n.ID }) {
			landed = append(landed, n.ID)
		}
	}
	return timeline.New(nodes)
}

func fit(label string, characters int) string {
	if runes := []rune(label); len(runes) > characters {
		return strings.TrimSpace(string(runes[:characters-1])) + "…"
	}
	return label
}
