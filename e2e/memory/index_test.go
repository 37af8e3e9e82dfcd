package memory_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gate/e2e/gatetest"
	"gate/tools/memory"
)

const total, pay = "cart/cart.go#Total", "checkout/checkout.go#Pay"

func caller(name string) string {
	return "package web\n\nimport \"shop/cart\"\n\nfunc " + name + "() { cart.Total() }\n"
}

func status(c *gatetest.Client) memory.Status {
	c.TB.Helper()
	return gatetest.Call[memory.Status](c, "memory_status", nil)
}

func TestReadsCatchUpAndStatusDoesNot(t *testing.T) {
	u, c := connect(t, shop)
	if s := status(c); !s.Stale || s.Commit != "" || s.Next == "" {
		t.Errorf("before the first index: %+v", s)
	}
	equal(t, "at first", users(c), pay)

	u.Git("checkout", "-q", "-b", "other")
	head := u.Commit(files{"web/résumé 私.go": caller("Committed")})
	if s := status(c); !s.Stale || s.Commit != u.Base || s.Head != head {
		t.Errorf("after a commit: %+v", s)
	}
	equal(t, "after a commit", users(c), pay, "web/résumé 私.go#Committed")

	// Both edits have one size, and come within one tick of a coarse clock.
	for _, name := range []string{"One", "Two"} {
		u.Write(files{"web/résumé 私.go": caller(name)})
		equal(t, "after an edit", users(c), pay, "web/résumé 私.go#"+name)
	}
	if s := status(c); s.Stale || s.Uncommitted != 1 {
		t.Errorf("after a read: %+v", s)
	}
	u.Git("checkout", "-q", "-f", "main")
	equal(t, "after a switch", users(c), pay)
	if left := u.Git("status", "--porcelain", "--ignored"); left != "" {
		t.Errorf("indexing left %s", left)
	}
}

func TestEachWorktreeHasItsOwnAnswers(t *testing.T) {
	u, c := connect(t, shop)
	second := u.In(filepath.Join(u.Folder, "second"))
	u.Git("worktree", "add", "-q", second.Repo)
	second.Write(files{"web/new.go": caller("New")})
	equal(t, "here", users(c), pay)
	there := gatetest.Call[memory.Status](c, "memory_refresh", args{"project": second.Repo})
	if there.Worktree != second.Repo || there.Work.Read != 1 {
		t.Errorf("there: %+v, %+v", there, there.Work)
	}
	gatetest.Contains(t, string(c.Do("memory_impact", args{"project": second.Repo, "query": total})), "web/new.go#New")
	equal(t, "here again", users(c), pay)
}

func TestWhatStaysOut(t *testing.T) {
	const word = "zebrafish\n"
	u, c := connect(t, files{"seen.txt": word, ".gitignore": "build/\n"})
	u.In(u.Folder).Write(files{"outside/private.txt": word})
	link := func(name, to string) {
		if err := os.Symlink(filepath.Join(u.Folder, to), filepath.Join(u.Repo, name)); err != nil {
			t.Skip("no symbolic links here: ", err)
		}
	}
	link("link.txt", "outside/private.txt")
	link("linked", "outside")
	u.Write(files{
		".gateignore": "\ufeffold/\r\n", "old/a.txt": word, "old/b.txt": word, ".env": word, "build/out.txt": word, ".gate/notes.json": word,
		"logo.png": word + "\x00", "app.min.js": strings.Repeat("zebrafish();", 1000), "dump.txt": strings.Repeat(word, 200_000),
		"broken.go": "package shop\n\nfunc Whole() {}\n\nfunc Half( {\n",
	})
	u.Git("worktree", "add", "-q", "nested")

	for _, when := range []string{"uncommitted", "committed"} {
		var found []string
		for _, r := range gatetest.Call[struct{ Results []struct{ Path string } }](c, "memory_search", args{"query": "zebrafish"}).Results {
			found = append(found, r.Path)
		}
		equal(t, when, found, "seen.txt")
		s := status(c)
		var skipped []string
		for _, group := range s.Skipped {
			skipped = append(skipped, fmt.Sprint(group.Reason, " ", group.Count, " ", strings.TrimSuffix(strings.Join(group.Paths.Paths, " "), "/")))
		}
		equal(t, when, skipped, "binary 1 logo.png", "gateignore 2 old", "link 2 link.txt linked", "minified 1 app.min.js",
			"nested repository 1 nested", "secret 1 .env", "too large 1 dump.txt")
		equal(t, when, s.SyntaxErrors.Paths, "broken.go")
		c.Do("memory_explain", args{"node": "broken.go#Whole"})
		c.Do("memory_explain", args{"node": "logo.png"})
		c.Refuses("NOT_FOUND", "memory_explain", args{"node": ".env"})
		u.Commit(nil)
	}
}

func TestRulesApplyBeforeTheyAreCommitted(t *testing.T) {
	u, c := connect(t, files{"private.txt": "zebrafish\n", "public.txt": "zebrafish\n", ".gitignore": ".gateignore\n"})
	u.Write(files{".gateignore": "private.txt\n"})
	capsule := string(c.Do("memory_context", args{"goal": "feed the zebrafish", "refresh": true}))
	gatetest.Contains(t, capsule, "public.txt")
	gatetest.Lacks(t, capsule, "private.txt")

	u.Write(files{".gateignore": "private[\n"})
	gatetest.Contains(t, c.Refuses("CONFIG_INVALID", "memory_search", args{"query": "zebrafish"}), "line 1 of .gateignore")
}

// large has enough files for a build to take a moment.
func large() files {
	content := maps.Clone(shop)
	for i := range 400 {
		content[fmt.Sprintf("bulk/%d.go", i)] = fmt.Sprintf("package bulk\n\nfunc F%d() {\n%s}\n", i, strings.Repeat(fmt.Sprintf("\tF%d()\n", i/2), 500))
	}
	return content
}

func TestManyProcessesShareOneIndex(t *testing.T) {
	t.Parallel()
	u := gatetest.NewUser(t, large())
	var wg sync.WaitGroup
	read := make([]int, 6)
	var clients []*gatetest.Client
	for range read {
		clients = append(clients, u.Connect())
	}
	for i, c := range clients {
		wg.Go(func() { read[i] = gatetest.Call[memory.Status](c, "memory_refresh", nil).Work.Read })
	}
	wg.Wait()
	if slices.Sort(read); read[len(read)-2] != 0 || read[len(read)-1] == 0 {
		t.Errorf("the processes read %v files, want one to read all", read)
	}

	// Each commit renames two callers at once, so an answer with both names would mix two revisions.
	done := make(chan struct{})
	for _, c := range clients[:3] {
		wg.Go(func() {
			for {
				got := gatetest.Call[edges](c, "memory_neighbors", args{"node": total, "direction": "in", "edgeTypes": []string{"REFERENCES"}})
				if n := len(got.Edges); got.Uncommitted == 0 && got.Commit != u.Base && (n != 3 || got.Edges[1].From[len("web/a.go#A"):] != got.Edges[2].From[len("web/b.go#B"):]) {
					t.Errorf("got %+v", got)
				}
				select {
				case <-done:
					return
				default:
				}
			}
		})
	}
	for i := range 6 {
		u.Commit(files{"web/a.go": caller(fmt.Sprint("A", i)), "web/b.go": caller(fmt.Sprint("B", i))})
		clients[5].Do("memory_refresh", args{"force": i%3 == 0})
	}
	close(done)
	wg.Wait()
	for _, c := range clients {
		equal(t, "in the end", users(c), pay, "web/a.go#A5", "web/b.go#B5")
	}
}

func indexFiles(u *gatetest.User, pattern string) []string {
	found, _ := filepath.Glob(filepath.Join(u.Data, "index", "*", pattern))
	return found
}

func TestARebuildThatIsKilledLeavesTheOldIndex(t *testing.T) {
	u, c := connect(t, large())
	equal(t, "at first", users(c), pay)
	gatetest.Until(t, "a rebuild that was killed halfway", func() bool {
		rebuild := u.Command("index", "--force")
		if err := rebuild.Start(); err != nil {
			t.Fatal(err)
		}
		for deadline := time.Now().Add(5 * time.Second); len(indexFiles(u, "draft")) == 0 && time.Now().Before(deadline); {
			time.Sleep(2 * time.Millisecond)
		}
		_ = rebuild.Process.Kill()
		_ = rebuild.Wait()
		return len(indexFiles(u, "draft")) > 0
	})
	if s := status(c); s.Stale || s.Building != "" {
		t.Errorf("after the kill: %+v", s)
	}
	u.Write(files{"web/new.go": caller("New")})
	equal(t, "after an edit", users(c), pay, "web/new.go#New")
	equal(t, "drafts", indexFiles(u, "draft"))
}

func TestADamagedIndexIsRebuiltUnasked(t *testing.T) {
	t.Parallel()
	u := gatetest.NewUser(t, shop)
	u.Gate("index")
	if err := os.WriteFile(indexFiles(u, "*.db")[0], []byte(strings.Repeat("junk", 9000)), 0o600); err != nil {
		t.Fatal(err)
	}
	c := u.Connect()
	equal(t, "after damage", users(c), pay)
	remove(u.In(u.Data), "index")
	equal(t, "after removal", users(c), pay)
}
