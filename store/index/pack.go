package index

import (
	"encoding/binary"
	"hash/crc32"
)

// A packer writes a value as numbers and strings, each distinct string once:
//
//	checksum, count of strings, their lengths, their bytes, the numbers
//
// SQLite keeps no checksums. With ours, a damaged value is noticed before it
// is read, and reading needs no checks of its own.
type packer struct {
	ids                   map[string]int
	count                 int // of the strings
	lengths, text, digits []byte
}

func newPacker() *packer { return &packer{ids: map[string]int{}} }

type integer interface {
	~int | ~int32 | ~int64 | ~uint8 | ~uint32 | ~uint64
}

func put[T integer](p *packer, numbers ...T) {
	for _, n := range numbers {
		p.digits = binary.AppendUvarint(p.digits, uint64(n))
	}
}

func (p *packer) flag(set bool) {
	if set {
		put(p, 1)
	} else {
		put(p, 0)
	}
}

func (p *packer) string(s string) {
	if s == "" {
		put(p, 0)
		return
	}
	if id, ok := p.ids[s]; ok {
		put(p, id)
		return
	}
	p.rare(s)
	p.ids[s] = p.count
}

// rare writes a string that is not worth looking for among the others.
func (p *packer) rare(s string) {
	p.count++
	p.lengths = binary.AppendUvarint(p.lengths, uint64(len(s)))
	p.text = append(p.text, s...)
	put(p, p.count)
}

func putList[T any](p *packer, list []T, item func(*T)) {
	put(p, len(list))
	for i := range list {
		item(&list[i])
	}
}

func (p *packer) strings(list []string) { putList(p, list, func(s *string) { p.string(*s) }) }

// finish returns the packed value, and makes p ready for another.
func (p *packer) finish() []byte {
	out := make([]byte, crc32.Size, crc32.Size+binary.MaxVarintLen64+len(p.lengths)+len(p.text)+len(p.digits))
	out = binary.AppendUvarint(out, uint64(p.count))
	out = append(append(append(out, p.lengths...), p.text...), p.digits...)
	if len(p.ids) > 1024 {
		p.ids = map[string]int{} // clearing costs as much as the map's largest size
	}
	clear(p.ids)
	p.count, p.lengths, p.text, p.digits = 0, p.lengths[:0], p.text[:0], p.digits[:0]
	return seal(out)
}

// seal fills in the checksum for which a value has room at its start.
func seal(value []byte) []byte {
	binary.LittleEndian.PutUint32(value, crc32.ChecksumIEEE(value[crc32.Size:]))
	return value
}

// unseal returns what follows a value's checksum. A damaged one fails d, and gives nil.
func (d *db) unseal(value []byte) []byte {
	if len(value) <= crc32.Size || binary.LittleEndian.Uint32(value) != crc32.ChecksumIEEE(value[crc32.Size:]) {
		d.fail(errDamaged)
		return nil
	}
	return value[crc32.Size:]
}

// An unpacker reads what a packer wrote. What it returns shares no memory with the packed value.
type unpacker struct {
	table []string
	rest  []byte
}

// unpack starts on a value from the database. A damaged one fails d, and reads as zeros.
func (d *db) unpack(packed []byte) *unpacker {
	u := &unpacker{rest: d.unseal(packed)}
	if u.rest == nil {
		return &unpacker{table: []string{""}}
	}
	u.table = make([]string, get[int](u)+1)
	lengths, total := *u, 0
	for range len(u.table) - 1 {
		total += get[int](u)
	}
	text := string(u.rest[:total])
	u.rest = u.rest[total:]
	for i := 1; i < len(u.table); i++ {
		length := get[int](&lengths)
		u.table[i], text = text[:length], text[length:]
	}
	return u
}

func get[T integer](u *unpacker) T {
	n, width := binary.Uvarint(u.rest)
	u.rest = u.rest[width:]
	return T(n)
}

func (u *unpacker) flag() bool { return get[int](u) != 0 }

func (u *unpacker) string() string { return u.table[get[int](u)] }

func getList[T any](u *unpacker, item func() T) []T {
	count := get[int](u)
	if count == 0 {
		return nil
	}
	list := make([]T, count)
	for i := range list {
		list[i] = item()
	}
	return list
}

func (u *unpacker) strings() []string { return getList(u, u.string) }
