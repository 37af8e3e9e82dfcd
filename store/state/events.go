package state

import (
	"time"

	"gate/domain/text"
)

// An Event is an entry of the append-only log. Writers take turns, so events
// become visible in the order of their Seq.
type Event struct {
	Seq     int64     `json:"seq"`
	Type    string    `json:"type"`
	Subject string    `json:"subject"` // the id of what it is about
	Summary string    `json:"summary"`
	At      time.Time `json:"at"`
}

const maxSummaryBytes = 400

// Record appends an event to a project's log.
func (t *Tx) Record(projectID, eventType, subject, summary string) error {
	return t.exec("INSERT INTO events (project, type, subject, summary, at) VALUES (?, ?, ?, ?, ?)",
		projectID, eventType, subject, text.Head(summary, maxSummaryBytes), t.Now.UnixMilli())
}

// Events returns up to limit of a project's events after the given Seq.
func (t *Tx) Events(projectID string, after int64, limit int) ([]Event, error) {
	rows, err := t.tx.QueryContext(t.ctx,
		"SELECT seq, type, subject, summary, at FROM events WHERE project = ? AND seq > ? ORDER BY seq LIMIT ?", projectID, after, limit)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var events []Event
	for rows.Next() {
		var e Event
		var at int64
		if err := rows.Scan(&e.Seq, &e.Type, &e.Subject, &e.Summary, &at); err != nil {
			return nil, err
		}
		e.At = time.UnixMilli(at).UTC()
		events = append(events, e)
	}
	return events, rows.Err()
}
