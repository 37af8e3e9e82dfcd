package execute

import (
	"context"
	"fmt"
)

// notice tells of something that the human should know, and that stops nothing.
func (x *execution) notice(ctx context.Context, format string, args ...any) error {
	notice := fmt.Sprintf(format, args...)
	x.Log.Note("%s", notice)
	return x.coordinator.Report(ctx, Report{Notices: []string{notice}})
}

// doubt tells of something that a human must look at before the step is approved.
func (x *execution) doubt(ctx context.Context, doubt string) error {
	return x.coordinator.Report(ctx, Report{Doubts: []string{doubt}})
}
