package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/ncruces/go-sqlite3"

	"gate/domain/exclude"
	"gate/domain/source"
	"gate/domain/source/languages"
	"gate/domain/text"
)

// A blob is what a file's content, base name and prelude decide.
type blob struct {
	id       int64
	hash     string
	size     int
	language *source.Language
	skip     exclude.Reason
	problem  string
	facts    *source.Facts // nil unless it was parsed
}

func (b *blob) languageName() string {
	if b.language == nil {
		return ""
	}
	return b.language.Name
}

// An extraction is a new blob, ready to be stored.
type extraction struct {
	blob
	file         *File
	decls, other []byte // its facts, packed
	postings     []posting
}

// extract gives each file its blob, and reads only content that the index has never seen.
func (b *builder) extract(ctx context.Context, files []*File) error {
	type identity struct{ hash, name string }
	var unseen []*File
	first, twins := map[identity]*File{}, map[*File][]*File{}
	for _, file := range files {
		id := identity{file.Hash, b.blobName(file)}
		_, edited := b.tree.edits[file.Path]
		if known, ok := b.stored(id.hash, id.name); ok {
			b.place(file, known)
		} else if twin := first[id]; twin != nil {
			twins[twin] = append(twins[twin], file)
		} else if unseen = append(unseen, file); !edited { // an edited file may change again before it is read
			first[id] = file
		}
	}
	reader := b.tree.withOwnEdits()
	read := func(send func(reading) error) error { return reader.read(ctx, unseen, send) }
	var segment segmentWriter
	total := b.work.Parsed + len(unseen)
	defer segment.flush(b.db)
	return pipeline(ctx, b, read, b.examine, func(e extraction) {
		e.id = b.db.exec("INSERT INTO blobs (hash, name, size, language, skip, problem, decls, facts) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
			e.hash, b.blobName(e.file), e.size, e.languageName(), string(e.skip), e.problem, e.decls, e.other)
		segment.add(b.db, e.id, e.postings)
		if e.hash != e.file.Hash {
			b.tree.edits[e.file.Path] = edit{hash: e.hash}
		}
		for _, file := range append(twins[e.file], e.file) {
			b.place(file, e.blob)
		}
		b.work.Parsed++
		b.report("reading files", b.work.Parsed, total)
	})
}

// blobName tells apart the blobs of one content. No base name has a slash.
func (b *builder) blobName(file *File) string {
	if prelude := b.preludes[file.Path]; prelude != "" {
		return path.Base(file.Path) + "/" + prelude
	}
	return path.Base(file.Path)
}

// examine makes a blob of a file's content.
func (b *builder) examine(p *packer, r reading) extraction {
	e := extraction{blob: blob{hash: r.hash, size: r.size}, file: r.file}
	name, content := path.Base(r.file.Path), text.DecodeLines(r.content)
	if e.language = languages.Of(name, content); e.language != nil {
		content = exclude.WithoutStrayNULs(content)
	}
	if r.content == nil || e.language == nil && r.size > exclude.MaxTextBytes {
		e.skip = exclude.TooLarge
		return e
	}
	if e.skip = exclude.ByContent(name, content); e.skip != "" {
		return e
	}
	if e.language != nil {
		err := guard(func() (err error) {
			if e.facts, err = e.language.Read(name, b.preludes[r.file.Path], content); err == nil {
				e.decls, e.other = p.decls(e.facts.Decls), p.facts(e.facts)
			}
			return err
		})
		if errors.Is(err, context.DeadlineExceeded) {
			e.facts, e.problem = nil, postponed+err.Error()
		} else if err != nil {
			e.facts, e.problem = nil, notParsed+err.Error()
		}
	}
	if err := guard(func() error { e.postings = postingsOf(name, content, e.facts); return nil }); err != nil {
		e.problem = cmp.Or(e.problem, "not searchable: "+err.Error())
	}
	return e
}

// guard turns a panic into an error: a bug that one file sets off must cost only that file.
func guard(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a bug in Gate (%v)", cause)
		}
	}()
	return f()
}

// stored finds a blob that an earlier build made.
func (b *builder) stored(hash, name string) (known blob, ok bool) {
	if b.base.Key == "" {
		return known, false
	}
	ok = b.db.each("SELECT id, size, skip, problem, language FROM blobs WHERE hash = ? AND name = ? AND instr(problem, ?) != 1 LIMIT 1", func(s *sqlite3.Stmt) {
		known = blob{id: s.ColumnInt64(0), hash: hash, size: s.ColumnInt(1), skip: exclude.Reason(s.ColumnText(2)), problem: s.ColumnText(3)}
		known.language = languages.Named(s.ColumnText(4))
	}, hash, name, postponed)
	if ok {
		known.facts = b.db.facts(known.id)
	}
	return known, ok
}

// facts loads the facts of a blob, which has none unless it was parsed.
func (d *db) facts(blob int64) (facts *source.Facts) {
	d.row("SELECT decls, facts FROM blobs WHERE id = ?", func(s *sqlite3.Stmt) {
		if decls := s.ColumnRawBlob(0); len(decls) > 0 {
			declared := d.unpack(decls).decls()
			facts = d.unpack(s.ColumnRawBlob(1)).facts(declared)
		}
	}, blob)
	return facts
}

// place fills in a file from its blob.
func (b *builder) place(file *File, content blob) {
	file.Blob, file.Hash, file.Size, file.Skip, file.Problem = content.id, content.hash, content.size, content.skip, content.problem
	if content.facts == nil {
		return
	}
	err := guard(func() error {
		parsed := source.NewFile(file.Path, content.language, content.facts)
		file.Language, file.Broken, file.scopes = parsed.Language.Name, parsed.Broken, parsed.AllScopes()
		b.parsed[file.Path] = parsed
		return nil
	})
	if err != nil {
		file.Problem = notParsed + err.Error()
		return
	}
	for i := range content.facts.Decls {
		if !content.facts.Decls[i].Flags.Has(source.Hidden) {
			file.Symbols++
		}
	}
}
