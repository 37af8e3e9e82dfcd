package sandbox_test

import (
	"os"
	"path/filepath"
	"testing"

	"gate/domain/timeline"
)

func TestAStepUsesGitLFS(t *testing.T) {
	needs(t, "git-lfs")
	for name, storage := range map[string]string{"in its usual store": "", "in a store of the user's choice": "large"} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, "")
			if storage != "" {
				s.Git("config", "lfs.storage", storage)
			}
			s.Git("lfs", "install", "--local")
			s.Commit(files{".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "old\n"})
			s.Script(turns{"S1": shell("cat old.bin old.bin > new.bin")})
			branch := s.run(step("S1", "new.bin", "grep -x old new.bin"))
			s.Reach("S1", timeline.Approved)
			contains(t, s.Git("show", branch+":new.bin"), "oid sha256:")
			// There is no remote, so this comes from the user's store.
			if content := s.Git("cat-file", "--filters", branch+":new.bin"); content != "old\nold" {
				t.Errorf("the file has %q", content)
			}
		})
	}
}

func TestAStepFetchesWhatAPartialCloneLacks(t *testing.T) {
	s := newScene(t, "")
	s.Git("config", "maintenance.auto", "false") // it would pack the object that is to go
	s.Commit(files{"a": "old\n"})
	s.Commit(files{"a": "new\n"})
	remote := filepath.Join(s.Folder, "remote.git")
	s.Git("clone", "-q", "--bare", "--no-hardlinks", "--config", "uploadpack.allowFilter=true", ".", remote)
	s.Git("remote", "add", "origin", "file://"+remote)
	s.Git("fetch", "-q", "--filter=blob:none")
	old := s.Git("rev-parse", "HEAD^:a")
	s.must(os.Remove(filepath.Join(s.Repo, ".git/objects", old[:2], old[2:])))

	s.Script(turns{"S1": shell(`git rev-list --objects --missing=print HEAD | grep '^?' && git show HEAD^:a > a`)})
	branch := s.run(step("S1", "a", "grep -x old a"))
	s.Reach("S1", timeline.Approved)
	s.must(os.RemoveAll(remote))
	s.Holds(branch+":a", "old")
	s.Git("fsck")
}
