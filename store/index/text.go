package index

import "gate/domain/source"

// The full text has a row for each blob that is text, whichever revisions hold it.
const textSchema = `CREATE VIRTUAL TABLE text USING fts5 (body, content='', contentless_delete=1);`

// A document is a blob as the full text takes it.
type document struct{ body string }

// newDocument prepares a new blob, given as UTF-8. It runs on every core at
// once. Facts are nil unless the blob was parsed.
func newDocument(_ string, content []byte, _ *source.Facts) document {
	return document{string(content)}
}

func (d *db) addText(blob int64, doc document) {
	d.exec("INSERT INTO text (rowid, body) VALUES (?, ?)", blob, doc.body)
}

// removeText is also called for blobs that have no text.
func (d *db) removeText(blob int64) {
	d.exec("DELETE FROM text WHERE rowid = ?", blob)
}
