package golang

import (
	"strings"

	"gate/domain/source"
)

// isBasic reports whether name is a predeclared type that no package is expected to redeclare.
func isBasic(name string) bool {
	switch name {
	case "bool", "string", "byte", "uintptr", "float32", "float64", "complex64", "complex128",
		"int", "int8", "int16", "int32", "int64", "uint", "uint8", "uint16", "uint32", "uint64":
		return true
	}
	return false
}

// predeclared returns the meaning of a name in the universe, which is unknown for most.
func predeclared(name string) operand {
	switch name {
	case "byte":
		return predeclared("uint8")
	case "rune":
		return predeclared("int32")
	case "any", "comparable":
		return operand{compose(interfaceKind, ""), true}
	case "error":
		return operand{compose(outsideKind, name), true}
	case "append", "cap", "clear", "close", "complex", "copy", "delete", "imag", "len", "make",
		"max", "min", "new", "panic", "print", "println", "real", "recover", "true", "false", "nil":
		return operand{typ: compose(builtinKind, name)}
	}
	if isBasic(name) {
		return operand{compose(basicKind, name), true}
	}
	return operand{typ: unknown}
}

var outsidePackages source.Memo[string, *pkg]

// outsidePackage returns a package that is not in the repository.
func outsidePackage(l *source.Linker, importPath string) *pkg {
	return outsidePackages.Get(l, importPath, func() *pkg {
		p := &pkg{outcome: source.External, path: importPath, name: lastElement(importPath)}
		if text := outline(importPath); text != "" {
			facts := extractSource("outline.go", []byte("package "+p.name+";"+text))
			for i := range facts.Decls {
				facts.Decls[i].Flags |= source.Hidden
			}
			p.outline = &source.File{Facts: facts, Path: importPath}
		}
		return p
	})
}

// outline declares what matters of a standard package: the generics that hand
// the repository's types back, the aliases that make signatures equal, and
// every method of the types that are most often embedded.
func outline(importPath string) string {
	switch importPath {
	case "iter":
		return `
			type Seq[V any] func(func(V) bool)
			type Seq2[K, V any] func(func(K, V) bool)
			func Pull[V any](Seq[V]) (func() (V, bool), func())
			func Pull2[K, V any](Seq2[K, V]) (func() (K, V, bool), func())`
	case "slices":
		return `import "iter"
			func All[S ~[]E, E any](S) iter.Seq2[int, E]
			func Backward[S ~[]E, E any](S) iter.Seq2[int, E]
			func Values[S ~[]E, E any](S) iter.Seq[E]
			func Chunk[S ~[]E, E any](S) iter.Seq[S]
			func Concat[S any](...S) S` +
			alike("[E any](iter.Seq[E]) []E", "Collect", "Sorted", "SortedFunc", "SortedStableFunc") +
			alike("[S ~[]E, E any](S) E", "Max", "MaxFunc", "Min", "MinFunc") +
			alike("[S any](S) S", "AppendSeq", "Clip", "Clone", "Compact", "CompactFunc", "Delete", "DeleteFunc",
				"Grow", "Insert", "Repeat", "Replace")
	case "maps":
		return `import "iter"
			func All[M ~map[K]V, K, V any](M) iter.Seq2[K, V]
			func Keys[M ~map[K]V, K, V any](M) iter.Seq[K]
			func Values[M ~map[K]V, K, V any](M) iter.Seq[V]
			func Collect[K, V any](iter.Seq2[K, V]) map[K]V
			func Clone[M any](M) M`
	case "cmp":
		return `func Or[T any](...T) T`
	case "errors":
		return `func AsType[E any](error) (E, bool)`
	case "reflect":
		return `func TypeAssert[T any](Value) (T, bool)`
	case "unsafe":
		return `func Slice[T any](*T) []T; func SliceData[T any]([]T) *T`
	case "sync":
		return `
			type Mutex interface { Lock(); TryLock() bool; Unlock() }
			type RWMutex interface { Mutex; RLock(); TryRLock() bool; RUnlock(); RLocker() Locker }
			func OnceValue[T any](func() T) func() T
			func OnceValues[A, B any](func() (A, B)) func() (A, B)`
	case "sync/atomic":
		return `type Pointer[T any] interface { Load() *T; Store(*T); Swap(*T) *T; CompareAndSwap(*T, *T) bool }`
	case "unique":
		return `type Handle[T any] interface{ Value() T }; func Make[T any](T) Handle[T]`
	case "weak":
		return `type Pointer[T any] interface{ Value() *T }; func Make[T any](*T) Pointer[T]`
	case "io":
		return `
			type Reader interface{ Read([]byte) (int, error) }
			type Writer interface{ Write([]byte) (int, error) }
			type Closer interface{ Close() error }
			type ReadWriter interface { Reader; Writer }
			type ReadCloser interface { Reader; Closer }
			type WriteCloser interface { Writer; Closer }
			type ReadWriteCloser interface { Reader; Writer; Closer }`
	case "fmt":
		return `type Stringer interface{ String() string }`
	case "os":
		return `import "io/fs"
			type ( DirEntry = fs.DirEntry; FileInfo = fs.FileInfo; FileMode = fs.FileMode; PathError = fs.PathError )`
	}
	return ""
}

// alike declares functions that share a signature, as far as their results depend on it.
func alike(signature string, names ...string) string {
	return "\nfunc " + strings.Join(names, signature+"\nfunc ") + signature
}
