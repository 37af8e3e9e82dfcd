//go:build cgo

package python

import (
	"strings"
	"unicode"

	"gate/domain/source"
)

// standardLibrary is from sys.stdlib_module_names.
var standardLibrary = source.Words(`__future__ _thread abc argparse array ast asyncio atexit base64 bdb binascii bisect
	builtins bz2 cProfile calendar cgi cmath cmd code codecs codeop collections colorsys compileall concurrent
	configparser contextlib contextvars copy copyreg crypt csv ctypes curses dataclasses datetime dbm decimal difflib
	dis distutils doctest email encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch fractions
	ftplib functools gc getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html http imaplib imp importlib
	inspect io ipaddress itertools json keyword linecache locale logging lzma mailbox marshal math mimetypes mmap
	modulefinder msvcrt multiprocessing netrc ntpath numbers opcode operator optparse os pathlib pdb pickle pickletools
	pkgutil platform plistlib poplib posix posixpath pprint profile pstats pty pwd py_compile pyclbr pydoc queue quopri
	random re readline reprlib resource rlcompleter runpy sched secrets select selectors shelve shlex shutil signal site
	smtplib socket socketserver sqlite3 ssl stat statistics string stringprep struct subprocess symtable sys sysconfig
	syslog tarfile tempfile termios textwrap threading time timeit tkinter token tokenize tomllib trace traceback
	tracemalloc tty turtle types typing unicodedata unittest urllib uuid venv warnings wave weakref webbrowser winreg
	winsound wsgiref xml xmlrpc zipapp zipfile zipimport zlib zoneinfo`)

// selfContained modules return nothing that leads back to the caller's own classes.
var selfContained = source.Words(`argparse base64 binascii codecs csv datetime decimal fnmatch glob gzip hashlib hmac io
	ipaddress json logging math os pathlib platform posixpath re secrets shlex shutil string struct subprocess tarfile
	tempfile textwrap time unicodedata urllib uuid zipfile zlib`)

var builtins = source.Words(`abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile
	complex delattr dict dir divmod enumerate eval exec exit filter float format frozenset getattr globals hasattr hash
	help hex id input int isinstance issubclass iter len list locals map max memoryview min next object oct open ord pow
	print property quit range repr reversed round set setattr slice sorted staticmethod str sum super tuple type vars zip
	Ellipsis NotImplemented __name__ __file__ __doc__ __package__ __path__ __import__ __debug__
	ArithmeticError AssertionError AttributeError BaseException BaseExceptionGroup BlockingIOError BrokenPipeError
	BufferError BytesWarning ChildProcessError ConnectionAbortedError ConnectionError ConnectionRefusedError
	ConnectionResetError DeprecationWarning EOFError EncodingWarning EnvironmentError Exception ExceptionGroup
	FileExistsError FileNotFoundError FloatingPointError FutureWarning GeneratorExit IOError ImportError ImportWarning
	IndentationError IndexError InterruptedError IsADirectoryError KeyError KeyboardInterrupt LookupError MemoryError
	ModuleNotFoundError NameError NotADirectoryError NotImplementedError OSError OverflowError PendingDeprecationWarning
	PermissionError ProcessLookupError RecursionError ReferenceError ResourceWarning RuntimeError RuntimeWarning
	StopAsyncIteration StopIteration SyntaxError SyntaxWarning SystemError SystemExit TabError TimeoutError TypeError
	UnboundLocalError UnicodeDecodeError UnicodeEncodeError UnicodeError UnicodeTranslateError UnicodeWarning UserWarning
	ValueError Warning ZeroDivisionError`)

func builtin(name string) value { return value{{kind: library, name: name}} }

// selfType stands for typing.Self until the receiver is known.
const selfType = "typing.Self"

// standardName returns the last part of a builtin, or of a name from a module
// about types and collections. For other names it returns "".
func standardName(dotted string) string {
	switch owner, name := source.SplitName(dotted); owner {
	case "", "builtins", "typing", "typing_extensions", "collections", "collections.abc", "contextlib", "abc", "copy":
		return name
	}
	return ""
}

func isSelfContained(dotted string) bool {
	top, _, _ := strings.Cut(dotted, ".")
	return selfContained()[top]
}

// isMarker reports whether a base class brings no members that could hide another's.
func isMarker(dotted string) bool {
	name := standardName(dotted)
	return name == "object" || name == "ABC" || name == "Protocol" || name == "Generic"
}

// libraryType returns the values that an outside type describes, given its type arguments.
func (r *resolver) libraryType(dotted string, arguments []value) value {
	argument := func(i int) value {
		if i >= len(arguments) {
			return one(unknown)
		}
		return r.instances(arguments[i])
	}
	switch standardName(dotted) {
	case "str", "bytes", "bytearray", "int", "float", "bool", "complex", "Literal", "LiteralString", "AnyStr", "IO", "TextIO", "BinaryIO":
		return one(plain)
	case "Any", "object":
		return one(unknown)
	case "Generic", "Protocol", "NoReturn", "Never":
		return nil
	case "Self":
		return builtin(selfType)
	case "Optional", "Annotated", "Final", "ClassVar", "Awaitable", "Required", "NotRequired":
		return argument(0)
	case "Coroutine":
		return argument(2)
	case "Callable":
		return compound(form, argument(1))
	case "type", "Type":
		return argument(0).each(classOf)
	case "Union":
		var all value
		for i := range arguments {
			all = all.or(argument(i))
		}
		return all
	case "tuple", "Tuple":
		if len(arguments) == 0 || len(arguments) == 2 && len(arguments[1]) == 1 && arguments[1][0].name == "Ellipsis" {
			return compound(sequence, argument(0))
		}
		positions := make([]value, len(arguments))
		for i := range positions {
			positions[i] = argument(i)
		}
		return compound(tuple, positions...)
	case "list", "List", "set", "Set", "frozenset", "FrozenSet", "deque", "Deque", "Sequence", "MutableSequence",
		"MutableSet", "AbstractSet", "Collection", "Iterable", "Iterator", "Generator", "AsyncIterable", "AsyncIterator",
		"AsyncGenerator", "ContextManager", "AsyncContextManager", "AbstractContextManager", "AbstractAsyncContextManager":
		return compound(sequence, argument(0))
	case "dict", "Dict", "Mapping", "MutableMapping", "defaultdict", "DefaultDict", "OrderedDict":
		return compound(mapping, argument(0), argument(1))
	}
	switch {
	case isSelfContained(dotted):
		return one(plain)
	case len(arguments) > 0:
		// It may stand for its argument, as SQLAlchemy's Mapped[User] does.
		return one(unknown)
	}
	return one(foreign)
}

// dependsOnArguments reports whether a function of this name needs its first argument recorded.
func dependsOnArguments(name string) bool {
	switch name {
	case "super", "type", "cast", "TypeVar", "list", "set", "tuple", "frozenset", "sorted", "reversed", "iter",
		"next", "enumerate", "copy", "deepcopy":
		return true
	}
	return false
}

// callLibrary returns the result of calling something outside the repository.
func (r *resolver) callLibrary(dotted string, first value) value {
	switch standardName(dotted) {
	case "type":
		return first.each(classOf)
	case "cast":
		return r.instances(first)
	case "copy", "deepcopy":
		return first
	case "list", "set", "tuple", "frozenset", "sorted", "reversed", "iter":
		return compound(sequence, first.each(r.element))
	case "enumerate":
		return compound(sequence, compound(tuple, one(plain), first.each(r.element)))
	case "next":
		return first.each(r.element)
	case "dict", "defaultdict", "OrderedDict", "deque", "str", "bytes", "bytearray", "int", "float", "bool":
		return r.libraryType(dotted, nil)
	case "len", "repr", "format", "open", "range", "chr", "ord", "hex", "input":
		return one(plain)
	case "NewType":
		return one(unknown)
	}
	switch _, name := source.SplitName(dotted); {
	case isSelfContained(dotted):
		return one(plain)
	case name != "" && unicode.IsUpper(rune(name[0])):
		return one(foreign)
	}
	return one(unknown) // a library's function may hand back the repository's own objects
}

// callAccessor returns the result of a method of a list, set or dictionary.
func callAccessor(collection object, method string) value {
	switch {
	case method == "copy":
		return value{collection}
	case collection.kind == sequence && (method == "pop" || method == "popleft"):
		return collection.part(0)
	case collection.kind != mapping:
	case method == "get" || method == "pop" || method == "setdefault":
		return collection.part(1)
	case method == "keys":
		return compound(sequence, collection.part(0))
	case method == "values":
		return compound(sequence, collection.part(1))
	case method == "items":
		return compound(sequence, compound(tuple, collection.part(0), collection.part(1)))
	}
	return one(unknown)
}
