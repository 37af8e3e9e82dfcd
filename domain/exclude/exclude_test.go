package exclude_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"gate/domain/exclude"
	"gate/domain/fault"
)

var paths = []string{
	"a.log", "keep.log", "old/a.py", "old/keep.py", "src/old/b.py", "src/old.py", "src/gen/x.go", "src/deep/gen/y.go", "gen",
	"docs/a.md", "docs/api/b.md", "#notes", "!loud", "a b.txt", "end ", "{x}.ts", "x.ts", "résumé/私.py", "src/a1.c", "src/ab.c",
}

func ignored(t *testing.T, files map[string]string) (kept []string) {
	t.Helper()
	var rules exclude.Rules
	for name, content := range files {
		if err := rules.Add(name, []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return rules.Match(path) == "" })
}

func TestRulesAgreeWithGit(t *testing.T) {
	repo := t.TempDir()
	git := func(args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env, cmd.Stdin = repo, []string{"GIT_CONFIG_NOSYSTEM=1"}, strings.NewReader(strings.Join(paths, "\x00"))
		out, _ := cmd.Output() // check-ignore fails when it finds nothing
		return string(out)
	}
	git("init")
	if err := os.Mkdir(filepath.Join(repo, "src"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, c := range [][2]string{
		{"*.log\n!keep.log\n"}, {"old/\n"}, {"/old\n"}, {"old/\n!old/keep.py\n"}, {"old/*\n!old/keep.py\n"}, {"gen/\n"}, {"src/**/gen\n"},
		{"docs/*.md\n"}, {"docs/**\n!docs/a.md\n"}, {"**/old\n"}, {"#notes\n"}, {"\\#notes\n\\!loud\n"}, {"a b.txt  \nend\\ \n"}, {"{x}.ts\n"},
		{"résumé\n"}, {"a[0-9].c\n"}, {"a[!0-9].c\n"}, {"a?.c\n"}, {"*\n!*/\n!*.py\n"}, {"*.py\n", "!old.py\n/gen\n"},
	} {
		for i, name := range []string{".gitignore", "src/.gitignore"} {
			if err := os.WriteFile(filepath.Join(repo, name), []byte(c[i]), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		want := strings.FieldsFunc(git("check-ignore", "-z", "--stdin"), func(r rune) bool { return r == 0 })
		if got := ignored(t, map[string]string{".gateignore": c[0], "src/.gateignore": c[1]}); !slices.Equal(got, want) {
			t.Errorf("%q ignores %q, and git %q", c, got, want)
		}
	}
}

func TestRulesAsEditorsSaveThem(t *testing.T) {
	const clean = "old/\n*.log\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), 0)
	}
	want := ignored(t, map[string]string{".gateignore": clean})
	for _, saved := range []string{"\ufeffold/\r\n*.log\r\n", "old/\r*.log", "old/ \t\n\n*.log", string(wide)} {
		if got := ignored(t, map[string]string{".gateignore": saved}); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%q ignores %q, want %q", saved, got, want)
		}
	}
}

func TestUnreadableRulesAreRefused(t *testing.T) {
	for _, content := range []string{"fine\nsecret[\n", "fine\no\x00l\x00d\x00"} {
		err := new(exclude.Rules).Add(".gateignore", []byte(content))
		if !fault.Is(err, fault.ConfigInvalid) || !strings.Contains(err.Error(), "line 2") {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestSecrets(t *testing.T) {
	for want, files := range map[bool][]string{
		true: {".env", "api/.ENV", ".env.production", "prod.env", "tls/server.KEY", "id_rsa", ".aws/config", "config/secrets.yml", "secrets/db.txt", "credentials.json",
			".env-prod", ".env_local", "prod.env.local", ".dev.vars", "secrets.prod.yaml", "id_rsa_work", "server.key.bak", ".env~", ".docker/config.json",
			"terraform.tfvars.json", "terraform.tfstate.backup", "serviceAccountKey.json", "client_secret_1.apps.googleusercontent.com.json"},
		false: {".env.example", "env.go", "secrets.py", "secrets/store.go", "credentials/load.ts", "id_rsa.pub", "keyboard.ts", "docs/secrets.md",
			".env-sample", "secrets.example.yaml", "id_rsa_parser.go", "config.json", "vite.env.ts"},
	} {
		for _, file := range files {
			if exclude.IsSecret(file) != want {
				t.Errorf("IsSecret(%q) is not %v", file, want)
			}
		}
	}
}
