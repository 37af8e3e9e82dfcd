// Package fault defines the errors that Gate shows to people and agents.
//
// A fault reads "CODE: what is wrong; what to do next". Programs match the
// code, which never changes once released. docs/troubleshooting.md lists them.
package fault

import (
	"context"
	"errors"
	"fmt"
	"syscall"
)

// A Code names a kind of failure.
type Code string

// Faults in a request.
const (
	InvalidArgument     Code = "INVALID_ARGUMENT"
	NotFound            Code = "NOT_FOUND"
	Ambiguous           Code = "AMBIGUOUS"
	TooLarge            Code = "TOO_LARGE"
	Unauthorized        Code = "UNAUTHORIZED"
	Forbidden           Code = "FORBIDDEN"
	Conflict            Code = "CONFLICT"
	IdempotencyConflict Code = "IDEMPOTENCY_CONFLICT"
	Cancelled           Code = "CANCELLED"
)

// Faults in the machine or the repository.
const (
	NotARepository  Code = "NOT_A_REPOSITORY"
	NoCommit        Code = "NO_COMMIT"
	NotConnected    Code = "PROJECT_NOT_CONNECTED"
	ProjectMissing  Code = "PROJECT_MISSING"
	ConfigInvalid   Code = "CONFIG_INVALID"
	GitFailed       Code = "GIT_FAILED"
	DiskFull        Code = "DISK_FULL"
	StateTooNew     Code = "STATE_TOO_NEW"
	StateDamaged    Code = "STATE_DAMAGED"
	PageUnavailable Code = "PAGE_UNAVAILABLE"
	Internal        Code = "INTERNAL"
)

// Faults of memory and planning.
const (
	MemoryStale       Code = "MEMORY_STALE"
	MemoryBuilding    Code = "MEMORY_BUILDING"
	BudgetTooSmall    Code = "BUDGET_TOO_SMALL"
	PlanInvalid       Code = "PLAN_INVALID"
	ExpansionConflict Code = "EXPANSION_CONFLICT"
	InvalidTransition Code = "INVALID_TRANSITION"
)

// Faults of agents.
const (
	ProviderUnavailable      Code = "PROVIDER_UNAVAILABLE"
	ProviderSignedOut        Code = "PROVIDER_SIGNED_OUT"
	ProviderUnsupported      Code = "PROVIDER_UNSUPPORTED"
	ProviderFailed           Code = "PROVIDER_FAILED"
	ProviderSilent           Code = "PROVIDER_SILENT"
	ProviderUsageLimit       Code = "PROVIDER_USAGE_LIMIT"
	ProviderOutputInvalid    Code = "PROVIDER_OUTPUT_INVALID"
	ProviderOutputIncomplete Code = "PROVIDER_OUTPUT_INCOMPLETE"
)

// Faults of runs.
const (
	StepBlocked    Code = "STEP_BLOCKED"
	SetupFailed    Code = "SETUP_FAILED"
	CommitFailed   Code = "COMMIT_FAILED"
	CheckFailed    Code = "CHECK_FAILED"
	MergeConflict  Code = "MERGE_CONFLICT"
	BudgetExceeded Code = "BUDGET_EXCEEDED"
	Interrupted    Code = "INTERRUPTED"
)

// An Error is a failure with a code.
type Error struct {
	Code Code
	err  error
}

// New returns a fault whose message is formatted as by [fmt.Errorf].
func New(code Code, format string, args ...any) error {
	return &Error{Code: code, err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message() }

func (e *Error) Unwrap() error { return e.err }

// Message is the text after the code.
func (e *Error) Message() string { return e.err.Error() }

// From returns the fault in err's chain, or gives err the code that fits it.
func From(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return &Error{DiskFull, fmt.Errorf("%w; free some space, for example with `gate gc`, and try again", err)}
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return &Error{Cancelled, fmt.Errorf("stopped before it finished (%w); try again", err)}
	}
	return &Error{Internal, fmt.Errorf("%w; try again, and run `gate doctor` if it persists", err)}
}

// Is reports whether err is a fault with the given code.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}
