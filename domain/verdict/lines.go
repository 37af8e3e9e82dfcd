package verdict

import (
	"fmt"
	"slices"

	"gate/domain/run"
	"gate/domain/text"
)

// For new code, a test that fails without the change may only have failed to import it. So `proven` also takes
// tests that run the changed lines, and notice a fair share of the faults that were seeded there.

// WeighLines lowers a level that tests have given, if its proof's lines do not bear it out.
// Idle is set if the tests that need the change run none of it; it has the place of the first that is new.
func WeighLines(proof *run.Proof, idle *run.Doubt, mustProve bool) {
	lines := proof.Lines
	var doubt run.Doubt
	switch {
	case idle != nil:
		doubt = *idle
		doubt.Kind, doubt.Message = run.RunsNothing, "The tests that need the change run none of its lines."
		if len(doubt.Tests) > 0 {
			doubt.Message = fmt.Sprintf("None of the changed lines is run by %s.", text.List(doubt.Tests, maxNamed))
		}
	case 2*lines.Noticed < lines.Faults:
		doubt = run.Doubt{Kind: run.NotProven, Message: fmt.Sprintf(
			"Behaviour is meant to change, but the tests noticed only %d of the %d faults that were seeded into the "+
				"changed lines, and must notice half.", lines.Noticed, lines.Faults)}
		if i := slices.IndexFunc(proof.Untested, func(u run.Untested) bool { return u.Reason == run.NotNoticed }); i >= 0 {
			doubt.Path, doubt.Line = proof.Untested[i].Path, proof.Untested[i].Line
		}
	default:
		return
	}
	if proof.Level = run.Unproven; idle != nil || mustProve {
		proof.Details = append(proof.Details, doubt)
	}
}
