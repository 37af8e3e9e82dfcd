package state

import "gate/domain/pull"

// Pulls has the pull requests, by their plans' branches.
var Pulls = Table[pull.Record]{"pulls", "pull request", "it is made on the plan's page"}

const (
	pullIDs  = "json_object('id', id, 'projectId', project, 'planId', plan)"
	followed = "INDEXED BY pulls_followed WHERE next_look IS NOT NULL"
	// hasNews holds while a request that is followed has had news since a time.
	hasNews = "EXISTS (SELECT 1 FROM pulls " + followed + " AND unixepoch(body ->> 'lastNews') > ?)"
)

// Followed lists the pull requests of a project that Gate looks at. They come with their ids alone.
func (t *Tx) Followed(projectID string) ([]pull.Record, error) {
	return Pulls.pick(t, pullIDs, followed+" AND project = ?", projectID)
}

// DueLooks is Followed for those of every project that are to be looked at now.
func (t *Tx) DueLooks() ([]pull.Record, error) {
	return Pulls.pick(t, pullIDs, followed+" AND unixepoch(next_look) <= ?", t.Now.Unix())
}
