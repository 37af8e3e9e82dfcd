package execute

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/schema"
	"gate/domain/text"
)

// AskTool is the one tool that an execution answers itself, since the answer may outlast the call and even the turn.
const AskTool = "gate_ask"

// AskInput has its arguments.
type AskInput struct {
	Question string   `json:"question" jsonschema:"maxLength=4000"`
	Options  []string `json:"options,omitempty" jsonschema:"maxItems=6" jsonschema_description:"Short answers to pick from."`
	// The default is below the shortest time-out of a known client, which is a minute.
	WaitSeconds int `json:"waitSeconds,omitempty" jsonschema:"minimum=0,maximum=600,default=45"`
}

// AskResult is what the agent is told.
type AskResult struct {
	Status string `json:"status" jsonschema:"enum=answered,enum=waiting,enum=unanswered"`
	Answer string `json:"answer,omitempty"`
	Next   string `json:"next"`
}

const (
	maxQuestions   = 10 // of one execution
	maxOptionBytes = 300
)

// A heldQuestion is one that the agent has asked in words.
type heldQuestion struct {
	run.Question
	settled chan struct{} // is closed once it has its Reply
	told    bool          // the agent has had that
}

// questions are those of one execution. Only the last may be open.
type questions struct {
	mu   sync.Mutex
	all  []*heldQuestion
	held sync.WaitGroup
	// ctx lasts as long as the agent.
	ctx  context.Context
	stop context.CancelFunc
}

func newQuestions(ctx context.Context) *questions {
	q := &questions{}
	q.ctx, q.stop = context.WithCancel(ctx)
	return q
}

// close takes what is still open off the page.
func (q *questions) close() {
	q.mu.Lock()
	q.stop()
	q.mu.Unlock()
	q.held.Wait()
}

func (h *heldQuestion) open() bool {
	select {
	case <-h.settled:
		return false
	default:
		return true
	}
}

// call answers a tool call of the step's agent.
func (x *execution) call(ctx context.Context, tool string, arguments json.RawMessage) (json.RawMessage, error) {
	if tool != AskTool {
		return x.coordinator.Call(ctx, tool, arguments)
	}
	var in AskInput
	added := []string{"project", "idempotencyKey", "wait_for_previous"} // as any tool may be sent
	if faults := schema.Decode(schema.For[AskInput](), arguments, &in, added...); len(faults) > 0 {
		return nil, fault.New(fault.InvalidArgument, "%s; correct that and call %s again", faults[0], AskTool)
	}
	asked, err := x.holdQuestion(in)
	if err != nil {
		return nil, err
	}
	// A tool that runs stops the clock of silence only with some agents.
	if c := x.speaker.Load(); c != nil {
		c.hold(1)
		defer c.hold(-1)
	}
	select {
	case <-asked.settled:
	case <-time.After(time.Duration(in.WaitSeconds) * time.Second):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if asked.open() {
		return schema.Encode(AskResult{Status: "waiting", Next: "Do what does not depend on the answer, " +
			"and end your turn. Gate then waits for it, and sends it to you."})
	}
	x.questions.mu.Lock()
	defer x.questions.mu.Unlock()
	if asked.told = true; asked.Answer == run.Answered {
		return schema.Encode(AskResult{Status: "answered", Answer: asked.Words, Next: "Go on by that answer."})
	}
	return schema.Encode(AskResult{
		Status: "unanswered", Next: "Take the choice that is easiest to undo, and say what you assumed.",
	})
}

// holdQuestion puts a question on the page, unless it has been asked.
func (x *execution) holdQuestion(in AskInput) (*heldQuestion, error) {
	question := run.Question{InWords: true, Title: x.Log.Mask(strings.TrimSpace(text.Plain(in.Question)))}
	for _, option := range in.Options {
		if len(option) > maxOptionBytes {
			return nil, fault.New(fault.InvalidArgument,
				"an option may have %d bytes; explain it in the question instead", maxOptionBytes)
		}
		if option = x.Log.Mask(text.Line(option)); option != "" {
			question.Options = append(question.Options, option)
		}
	}
	q := x.questions
	q.mu.Lock()
	defer q.mu.Unlock()
	if i := slices.IndexFunc(q.all, func(asked *heldQuestion) bool { return asked.Title == question.Title }); i >= 0 {
		return q.all[i], nil
	}
	switch n := len(q.all); {
	case q.ctx.Err() != nil:
		return nil, fault.New(fault.Conflict, "the run has ended; stop")
	case question.Title == "":
		return nil, fault.New(fault.InvalidArgument, "the question is empty; say what you need to know")
	case n > 0 && q.all[n-1].open():
		return nil, fault.New(fault.Conflict, "your question %q still waits; end your turn to get its answer, "+
			"and then ask this one", text.Head(q.all[n-1].Title, 200))
	case n == maxQuestions:
		return nil, fault.New(fault.TooLarge, "a run may ask %d questions; decide this one yourself, "+
			"and say what you assumed", maxQuestions)
	}
	asked := &heldQuestion{Question: question, settled: make(chan struct{})}
	q.all = append(q.all, asked)
	q.held.Go(func() {
		defer close(asked.settled)
		asked.Reply = x.awaitReply(q.ctx, question)
	})
	return asked, nil
}

// awaitReply holds a question. Work that rests on a guess instead of an answer waits for the human.
func (x *execution) awaitReply(ctx context.Context, question run.Question) run.Reply {
	x.Log.Note("The agent asks: %s", question.Title)
	reply, err := x.coordinator.Ask(ctx, question)
	switch {
	case err == nil && reply.Answer == run.Answered:
		x.Log.Note("Answered on the page: %s", reply.Words)
	case err == nil && reply.Answer == run.Denied:
		x.Log.Note("It was left to the agent.")
	default:
		x.Log.Note("The question got no answer.")
		doubt := fmt.Sprintf("The agent asked %q, and got no answer.", text.Head(text.Line(question.Title), 500))
		// It fails only once the run has ended.
		_ = x.coordinator.Report(context.WithoutCancel(ctx), Report{Doubts: []string{doubt}})
	}
	return reply
}

// untold waits for the questions that the agent's turn has left open, and returns those whose end it has not heard.
func (q *questions) untold() (list []run.Question) {
	q.mu.Lock()
	all := slices.Clone(q.all)
	q.mu.Unlock()
	for _, asked := range all {
		<-asked.settled
		q.mu.Lock()
		if !asked.told {
			asked.told, list = true, append(list, asked.Question)
		}
		q.mu.Unlock()
	}
	return list
}

// answered returns those that the human has answered so far.
func (q *questions) answered() (list []run.Question) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, asked := range q.all {
		if !asked.open() && asked.Answer == run.Answered {
			list = append(list, asked.Question)
		}
	}
	return list
}
