package source

import "path"

// A Key stands for a question about the tree. Questions that collide only
// cause needless linking.
type Key uint32

type question uint64

const (
	askedFile question = iota
	askedDir
	askedFiles
	askedName
	askedMembers
)

func keyOf(q question, scope, name string) Key {
	d := emptyDigest.number(uint64(q)).text(scope).text(name)
	return Key(d ^ d>>32)
}

// Affected returns the keys whose answers may differ between two revisions,
// given every path that was added, removed or changed.
func Affected(before, after Catalog, changed []string) map[Key]struct{} {
	affected := make(map[Key]struct{})
	for _, name := range changed {
		was, is := answers(before.File(name)), answers(after.File(name))
		for key, answer := range was {
			if is[key] != answer {
				affected[key] = struct{}{}
			}
		}
		for key := range is {
			if _, ok := was[key]; !ok {
				affected[key] = struct{}{}
			}
		}
		for dir := path.Dir(name); dir != "." && before.HasDir(dir) != after.HasDir(dir); dir = path.Dir(dir) {
			affected[keyOf(askedDir, dir, "")] = struct{}{}
		}
	}
	return affected
}

// answers digests what a file contributes to the answer of each question.
// Line numbers and bodies are left out, so most edits affect no other file.
func answers(f *File) map[Key]digest {
	if f == nil {
		return nil
	}
	header := emptyDigest.text(f.Package)
	for _, s := range f.Settings {
		header = header.text(s.Key).text(s.Value)
	}
	for _, i := range f.Imports {
		header = header.text(i.Path).text(i.Name).text(i.Alias).number(uint64(i.Flags))
	}
	for _, scope := range f.scopes {
		header = header.text(scope)
	}
	all := make(map[Key]digest)
	add := func(key Key, d digest) { all[key] = emptyDigest.number(uint64(all[key])).number(uint64(d)) }
	add(keyOf(askedFile, f.Path, ""), header)
	for _, scope := range f.AllScopes() {
		add(keyOf(askedFiles, scope, ""), header)
	}

	exprs := make([]uint64, max(len(f.Exprs), 1))
	for i := 1; i < len(f.Exprs); i++ {
		e := f.Exprs[i]
		exprs[i] = uint64(emptyDigest.number(uint64(e.Op)).text(e.Name).number(exprs[e.X]).number(exprs[e.Y]))
	}
	for i := range f.Decls {
		d := &f.Decls[i]
		signature := header.text(d.Name).number(uint64(d.Kind)).number(uint64(d.Flags)).
			number(exprs[d.Type]).number(exprs[d.Params]).number(exprs[d.TypeParams]).number(exprs[d.Bases])
		add(keyOf(askedName, f.ScopeOf(d), d.Name), signature)
		add(keyOf(askedMembers, f.ScopeOf(d), d.Owner()), signature)
	}
	return all
}

// A digest is a running FNV-1a hash. Unlike hash/fnv it takes strings without
// allocating, and unlike hash/maphash it is the same in every process.
type digest uint64

const (
	emptyDigest digest = 14695981039346656037
	digestPrime digest = 1099511628211
)

func (d digest) text(s string) digest {
	for i := range len(s) {
		d = (d ^ digest(s[i])) * digestPrime
	}
	return (d ^ 0xff) * digestPrime
}

func (d digest) number(n uint64) digest {
	d = (d ^ digest(n)) * digestPrime
	return d ^ d>>29
}
