package index

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"gate/domain/source/languages"
)

// templates are files that refer to each other through a few shared names. A
// placeholder becomes a random <m>odule, <f>unction or <T>ype. A path's placeholders
// keep their values in its content, where the others are chosen anew each time.
var templates = [][2]string{
	{"go.mod", "module shop\n"},
	{"<p>/go.mod", "module shop/<m>\n"},
	{"<p>/<q>.go", "package <p>\n\nimport x \"shop/<m>\"\n\ntype <T> struct{ x.<T> }\n\nfunc <f>() *x.<T> { return x.<f>().<f>() }\n"},
	{"<p>/<q>.go", "package <p>\n\ntype <T> interface{ <f>() <T> }\n\nfunc (t <T>) <f>() <T> { <f>().<f>(); return nil }\n"},
	{"<p>/<q>.go", "package <p>\n\nfunc <f>( {\n"},
	{"<p>/__init__.py", "from .<m> import *\nfrom <m> import <T>\n"},
	{"<p>/<q>.py", "from <m> import <f>, <T> as Base\n\nclass <T>(Base):\n    def <f>(self):\n        return self.<f>(), <f>()\n"},
	{"<q>.py", "import <m>.<m> as x\n\ndef <f>() -> x.<T>:\n    return x.<f>().<f>()\n"},
	{"tsconfig.json", `{"compilerOptions": {"paths": {"@/*": ["./<m>/*"]}}}`},
	{"<p>/package.json", `{"name": "<m>", "main": "<m>.ts"}`},
	{"<p>/index.ts", "export * from './<m>'\nexport { <f> } from '@/<m>'\n"},
	{"<p>/<q>.ts", "import { <T> as Base } from '../<m>'\nimport * as x from '<m>'\nexport class <T> extends Base { <f>() { this.<f>() } }\nexport function <f>() { x.<f>() }\n"},
	{"<p>/<q>.java", "package <m>;\nimport <m>.*;\npublic class <T> extends <T> { <T> <f>() { return <f>().<f>(); } }\n"},
	{"<p>/<q>.h", "#include \"../<m>/<m>.h\"\nint <f>(void) { return <f>(); }\n"},
	{"<p>/<q>.rb", "require_relative '<m>'\nclass <T> < <T>\n  def <f>\n    <T>.new.<f>\n  end\nend\n"},
	{"Cargo.toml", "[package]\nname = \"shop\"\n"},
	{"src/lib.rs", "pub mod <m>;\npub mod <m>;\npub use <m>::*;\n"},
	{"src/<q>.rs", "use crate::<f>;\npub fn <f>() { <f>(); super::<m>::<f>(); }\n"},
	{".gateignore", "<m>/<m>.*\n"},
	{".gitignore", "<m>.py\n"},
	{"<p>/<q>.txt", "\x00<f>"},
}

type scribbler struct {
	fixture
	*rand.Rand
}

func (s scribbler) pick(options ...string) string { return options[s.IntN(len(options))] }

func (s scribbler) module() string { return s.pick("a", "b", "c") }

func (s scribbler) scribble() string {
	template := templates[s.IntN(len(templates))]
	fixed := strings.NewReplacer("<p>", s.module(), "<q>", s.module())
	name, content := fixed.Replace(template[0]), fixed.Replace(template[1])
	for range len(content) / 3 {
		content = strings.Replace(content, "<m>", s.module(), 1)
		content = strings.Replace(content, "<f>", s.pick("Run", "Stop"), 1)
		content = strings.Replace(content, "<T>", s.pick("Cart", "Item"), 1)
	}
	s.write(map[string]string{name: content})
	return "writing " + name
}

func (s scribbler) anyFile() string {
	var files []string
	s.check(fs.WalkDir(os.DirFS(s.repo.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" {
			return fs.SkipDir
		} else if err == nil && !entry.IsDir() {
			files = append(files, name)
		}
		return err
	}))
	return s.pick(files...)
}

// step makes one random change, and says what it was.
func (s scribbler) step() string {
	at := func(name string) string { return filepath.Join(s.repo.Dir, name) }
	switch file := s.anyFile(); s.IntN(12) {
	case 0, 1:
		s.check(os.Remove(at(file)))
		return "removing " + file
	case 2, 3:
		to := path.Join(s.module(), s.module()+path.Ext(file))
		s.check(os.MkdirAll(at(path.Dir(to)), 0o700))
		s.check(os.Rename(at(file), at(to)))
		return "renaming " + file + " to " + to
	case 4:
		s.commit()
		return "a commit"
	case 5:
		s.commit()
		branch := s.pick("main", "one", "two")
		s.git("checkout", "-q", "-f", branch)
		return "switching to " + branch
	case 6:
		s.git("rm", "-q", "-f", "--cached", "--ignore-unmatch", file)
		return "untracking " + file
	case 7:
		return s.scribble() + " and " + s.scribble() + " and " + s.scribble()
	}
	return s.scribble()
}

func TestUpdatesEqualAFreshIndex(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := scribbler{newFixture(t, map[string]string{"go.mod": "module shop\n"}), rand.New(rand.NewPCG(seed, 0))}
			for range 80 {
				s.scribble()
			}
			s.commit()
			s.git("branch", "one")
			s.git("branch", "two")
			references := 0
			for i := range 40 {
				what := fmt.Sprintf("step %d, %s", i, s.step())
				tree := s.refresh().Tree
				s.requireFresh(tree, what)
				s.check(s.Nearest(tree, func(r *Revision) {
					for _, file := range r.Files {
						references += file.References
					}
				}))
			}
			if references < 40 {
				t.Errorf("the trees had only %d references, so little was compared", references)
			}
		})
	}
}

func TestAFileIsReadAgainWhenItsMacrosChange(t *testing.T) {
	if languages.For("a.h") == nil {
		t.Skip("C++ needs cgo")
	}
	f := newFixture(t, map[string]string{
		"a.h":     "#include \"ns.h\"\nBEGIN\nvoid run();\nEND\n",
		"main.cc": "#include \"a.h\"\nint main() { one::run(); }\n",
	})
	for _, test := range []struct{ macros, query, want string }{
		{"#define BEGIN namespace one {\n#define END }\n", "one::run", "a.h#one.run"},
		{"#define BEGIN namespace one { inline namespace v2 {\n#define END }}\n", "one::run", "a.h#one.v2.run"},
		{"#define BEGIN\n#define END\n", "run", "a.h#run"},
	} {
		f.write(map[string]string{"ns.h": test.macros})
		tree := f.refresh().Tree
		f.requireFresh(tree, test.macros)
		f.check(f.Read(f.Context(), tree, func(s *Snapshot) error {
			n, err := s.Graph().Resolve(test.query)
			if err == nil && s.Graph().ID(n) != test.want {
				t.Errorf("%s is %s, want %s", test.query, s.Graph().ID(n), test.want)
			}
			return err
		}))
	}
}
