package worker

import (
	"context"
	"fmt"
	"os/exec"

	"gate/domain/agent"
	"gate/domain/config"
	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/text"
	"gate/store/git"
	"gate/store/proc"
)

// exitTimedOut is the exit code of a command that ran out of time, as timeout(1) has it.
const exitTimedOut = 124

type shellResult struct {
	exitCode int
	output   run.Output
}

// shell runs a command that a human wrote or accepted, in the worktree. Whatever it starts ends with it.
func (j *stepJob) shell(ctx context.Context, command string, limit config.Seconds) (*shellResult, error) {
	j.log.note("$ %s", command)
	result := &shellResult{}
	lines := &text.Lines{Take: func(line string) { result.output.Add(j.log.Mask(line)) }}
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = j.tree.Dir, lines, lines
	cmd.Env = append(git.Environ(), "PWD="+j.tree.Dir, agent.StepVariable+"="+j.step.Key)
	tree, err := proc.Start(cmd)
	if err != nil {
		return nil, fault.New(fault.CheckFailed, "could not run sh in the worktree (%w); see that both exist, and start the step again", err)
	}
	timed, cancel := context.WithTimeout(ctx, limit.Duration())
	defer cancel()
	finishedInTime := context.AfterFunc(timed, tree.Kill)
	_ = cmd.Wait() // the exit code says it all
	result.exitCode = cmd.ProcessState.ExitCode()
	lines.Flush()
	if finishedInTime() {
		tree.Kill()
	} else {
		result.exitCode = exitTimedOut
		result.output.Add(fmt.Sprintf("[gate] Stopped after the time limit of %d seconds.", limit))
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	j.log.line(fmt.Sprintf("%s[gate] Exit code %d.", text.Tail(result.output.String(), maxToolTextBytes), result.exitCode))
	return result, nil
}
