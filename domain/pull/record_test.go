package pull

import "testing"

func TestOnlyTheWordsOfOthersCallForTheUser(t *testing.T) {
	record := func(authors ...string) *Record {
		thread := Thread{ID: "t"}
		for i, author := range authors {
			thread.Comments = append(thread.Comments, Comment{ID: string(rune('a' + i)), Author: author, Body: "Why?"})
		}
		r := &Record{Request: Request{State: Open, Threads: []Thread{thread}}}
		r.Request.MarkOwn("me")
		return r
	}
	for name, c := range map[string]struct {
		authors    []string // the last comment is new
		addressed  bool     // the others
		open, news int
	}{
		"the user's note":              {[]string{"me"}, false, 0, 0},
		"a reply to it":                {[]string{"me", "other"}, false, 1, 1},
		"a reply to it, once ticked":   {[]string{"me", "other"}, true, 1, 1},
		"the user's reply":             {[]string{"other", "me"}, false, 1, 0},
		"the user's reply, once fixed": {[]string{"other", "me"}, true, 0, 0},
		"a deleted account":            {[]string{""}, false, 1, 1},
	} {
		before, now := record(c.authors[:len(c.authors)-1]...), record(c.authors...)
		if c.addressed {
			before.Addressed = []Addressed{before.Mark(before.Waiting(nil)[0], "step")}
			now.Addressed = before.Addressed
		}
		tickable := now.Waiting(nil)
		_, open := Count(tickable)
		if _, news := Count(now.NewSince(before)); len(tickable) != 1 || open != c.open || news != c.news {
			t.Errorf("%s: %d can be ticked, %d are open, %d are new", name, len(tickable), open, news)
		}
	}
}
