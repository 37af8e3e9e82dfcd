package execute

import (
	"context"
	"os"
	"testing"

	"gate/domain/agent"
	"gate/domain/config"
)

// A turn is a session that does one thing when it is prompted.
type turn struct {
	agent.Session
	do func()
}

func (t turn) Prompt(context.Context, string) (string, error) {
	t.do()
	return "", nil
}

// Nothing can be added to a run that was cancelled, so its reviewer's cost must be there already.
func TestAReviewerIsChargedForWhileItWorks(t *testing.T) {
	log, err := os.Create(t.TempDir() + "/log")
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	c := &Conversation{log: &Transcript{file: log}, limits: config.Default().Limits}
	spend := func() { c.observe(agent.Event{Kind: agent.Used, Usage: agent.Usage{CostUSD: 0.25}}) }
	var latest float64
	charged := make(chan struct{}, 1)
	session := reviewerSession{c, func(now Tally) error {
		latest = now.Usage.CostUSD
		select {
		case charged <- struct{}{}:
		default:
		}
		return nil
	}}
	c.session = turn{do: func() {
		spend()
		<-charged
		spend()
	}}
	if _, err := session.Say(t.Context(), "Review."); err != nil || latest != 0.5 {
		t.Errorf("after its turn it was charged $%v: %v", latest, err)
	}
}
