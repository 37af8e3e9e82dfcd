package agent

// An EventKind says what an agent did.
type EventKind string

// The kinds of event. Every one of them shows that the agent is alive.
const (
	Started    EventKind = "session"     // Text is the session's id, for Request.Resume
	Said       EventKind = "text"        // Text is a piece of the agent's message
	ToolCall   EventKind = "tool_call"   // Text names the tool and its input
	ToolResult EventKind = "tool_result" // Text is the output
	Used       EventKind = "usage"       // Usage is what was spent since the last such event
	Notice     EventKind = "notice"      // Text is Gate's own remark, such as a fallback
	Alive      EventKind = "alive"       // activity with nothing to show, such as thinking or a command that runs
	End        EventKind = "end"         // Text is the reason of a failure
)

// An Event is one thing that happened in a session.
type Event struct {
	Kind   EventKind
	Text   string
	Failed bool // of a ToolResult or an End
	Usage  Usage
}

// Usage is what an agent reports to have spent.
type Usage struct {
	InputTokens  int64   `json:"inputTokens"`
	OutputTokens int64   `json:"outputTokens"`
	CostUSD      float64 `json:"costUsd"` // zero where the agent reports no cost
	// CoveredUSD is the part of the cost that a subscription covers, so that nobody pays it.
	CoveredUSD float64 `json:"coveredUsd,omitempty"`
}

// BilledUSD is the part of the cost that counts against a budget.
func (u Usage) BilledUSD() float64 { return u.CostUSD - u.CoveredUSD }

// Plus returns the sum of two usages.
func (u Usage) Plus(more Usage) Usage {
	return Usage{u.InputTokens + more.InputTokens, u.OutputTokens + more.OutputTokens, u.CostUSD + more.CostUSD, u.CoveredUSD + more.CoveredUSD}
}

// Minus returns what was used since an earlier total.
func (u Usage) Minus(before Usage) Usage {
	return u.Plus(Usage{-before.InputTokens, -before.OutputTokens, -before.CostUSD, -before.CoveredUSD})
}
