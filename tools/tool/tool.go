// Package tool makes a tool of a typed function. Its input and output structs
// are its schemas, and every way into Gate calls it through [Tool.Call].
package tool

import (
	"context"
	"encoding/json"
	"log/slog"
	"runtime/debug"
	"sync"

	"gate/domain/fault"
	"gate/domain/schema"
	"gate/domain/text"
	"gate/tools/project"
)

// MaxArgumentBytes bounds the arguments of one call.
const MaxArgumentBytes = 4 << 20

// A Tool is one use case.
type Tool struct {
	Name        string
	Description string
	ReadOnly    bool // it changes no record
	Destructive bool // it ends or replaces something
	RunsAgent   bool // it may start an agent, which reaches beyond this machine

	Input, Output func() *schema.Schema

	terse bool // see [Tool.Terse]
	call  func(context.Context, *project.Host, []byte) ([]byte, error)
}

// A Set is a group of tools that can be switched on together.
type Set struct {
	Name  string
	Tools []Tool
}

// InProject is embedded in the input of every tool, so the server's instructions explain it, once.
type InProject struct {
	Project string `json:"project,omitempty"`
}

func (in InProject) project() string { return in.Project }

type input interface{ project() string }

// A Vetter is an input that explains some of its faults itself. Vet is called
// only when there are faults, and returns nil to leave them to the driver.
type Vetter interface {
	Vet(faults []schema.Fault) error
}

// Global defines a tool that reads, and needs no project.
func Global[In input, Out any](name, description string, f func(context.Context, *project.Host, In) (Out, error)) Tool {
	t := define[In, Out](name, description, func(ctx context.Context, host *project.Host, in In) ([]byte, error) {
		return encode(f(ctx, host, in))
	})
	t.ReadOnly = true
	return t
}

// Read defines a tool that changes no record of its project.
func Read[In input, Out any](
	name, description string, f func(context.Context, *project.Project, In) (Out, error),
) Tool {
	return Global(name, description, func(ctx context.Context, host *project.Host, in In) (out Out, err error) {
		p, err := host.Open(ctx, in.project())
		if err != nil {
			return out, err
		}
		p.RegisterClient()
		return f(ctx, p, in)
	})
}

// Destroys marks t as destructive.
func (t Tool) Destroys() Tool {
	t.Destructive = true
	return t
}

// Terse marks t as a tool whose description names another with the same arguments, which explains them.
func (t Tool) Terse() Tool {
	t.terse = true
	return t
}

// Listed returns the input schema as clients are sent it.
func (t Tool) Listed() *schema.Schema {
	if t.terse {
		return schema.Abridged(schema.Undescribed(t.Input()))
	}
	return schema.Abridged(t.Input())
}

// Forward makes t a tool whose calls go to f, unchecked.
func (t Tool) Forward(f func(ctx context.Context, arguments json.RawMessage) (json.RawMessage, error)) Tool {
	t.call = func(ctx context.Context, _ *project.Host, arguments []byte) ([]byte, error) { return f(ctx, arguments) }
	return t
}

// StartsAgents marks t as one that may start an agent.
func (t Tool) StartsAgents() Tool {
	t.RunsAgent = true
	return t
}

func define[In input, Out any](
	name, description string, run func(context.Context, *project.Host, In) ([]byte, error),
) Tool {
	t := Tool{
		Name: name, Description: description,
		Input: sync.OnceValue(schema.For[In]), Output: sync.OnceValue(schema.For[Out]),
	}
	t.call = func(ctx context.Context, host *project.Host, arguments []byte) ([]byte, error) {
		var in In
		// Gemini adds wait_for_previous to every tool by itself.
		if faults := schema.Decode(t.Input(), arguments, &in, "wait_for_previous"); len(faults) > 0 {
			return nil, refuse(name, in, faults)
		}
		return run(ctx, host, in)
	}
	return t
}

func refuse(name string, in input, faults []schema.Fault) error {
	if vetter, ok := in.(Vetter); ok {
		if err := vetter.Vet(faults); err != nil {
			return err
		}
	}
	problems := make([]string, len(faults))
	for i, f := range faults {
		problems[i] = f.String()
	}
	return fault.New(fault.InvalidArgument, "%s; correct that and call %s again", text.List(problems, 50), name)
}

func encode[Out any](out Out, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return schema.Encode(out)
}

// Call validates the arguments and runs the tool. Its error is always a
// *fault.Error, even after a panic.
func (t Tool) Call(
	ctx context.Context, host *project.Host, arguments json.RawMessage,
) (result json.RawMessage, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("tool panicked", "tool", t.Name, "cause", cause, "stack", string(debug.Stack()))
			result, err = nil, fault.New(fault.Internal, "%s hit a bug in Gate (%v); please report it", t.Name, cause)
		}
	}()
	if len(arguments) > MaxArgumentBytes {
		return nil, fault.New(fault.TooLarge,
			"the arguments have %d bytes, and may have %d; send less", len(arguments), MaxArgumentBytes)
	}
	if result, err = t.call(ctx, host, arguments); err != nil {
		return nil, fault.From(err)
	}
	return result, nil
}

// WithDefault returns the arguments with one more, unless they have it already.
// Arguments that are no JSON object are left for Call to refuse.
func WithDefault(arguments json.RawMessage, name, value string) json.RawMessage {
	var given map[string]json.RawMessage
	if len(arguments) > 0 && json.Unmarshal(arguments, &given) != nil {
		return arguments
	}
	if given == nil {
		given = make(map[string]json.RawMessage)
	}
	if current := string(given[name]); current == "" || current == "null" {
		given[name], _ = json.Marshal(value) // a string always encodes
	}
	arguments, _ = json.Marshal(given) // and so does what was just decoded
	return arguments
}
