package inspect

import (
	"regexp"
	"slices"
	"strings"

	"gate/domain/source/languages"
	"gate/domain/text"
)

// A dialect has what the rules need to know of one language: the kinds of its syntax nodes, and its conventions.
type dialect struct {
	functions, classes kinds
	// calls use a name, which may be that of an assertion or of a helper.
	calls kinds
	// failures make a test fail by themselves.
	failures kinds
	// A function is a test if test matches its head, or testName its name in a file of tests.
	test, testName func() *regexp.Regexp
	// testCall matches the callees that take a test as a function or a block.
	testCall func() *regexp.Regexp
	// handle matches, in a function, the parameters through which a test fails. A group has the name.
	handle func() *regexp.Regexp
	// raisesForAbstract says that a method which only raises is how an abstract one is written.
	raisesForAbstract bool
}

// kinds are names of a grammar's nodes.
type kinds []string

func of(list string) kinds { return strings.Fields(list) }

func (k kinds) has(kind string) bool { return slices.Contains(k, kind) }

var (
	annotatedTest = text.Pattern(`@(\w+\.)*(Parameterized|Repeated)?Test\b`)
	cFamily       = &dialect{
		functions: of("function_definition"),
		classes:   of("class_specifier struct_specifier"),
		calls:     of("call_expression"),
		failures:  of("throw_statement static_assert_declaration"),
		testName:  text.Pattern(`^(TYPED_)?TEST(_[FP])?\(`),
	}
)

// dialects are by the names of [languages.All].
var dialects = map[string]*dialect{
	"go": {
		functions: of("function_declaration method_declaration"),
		calls:     of("call_expression"),
		testName:  text.Pattern(`^Test([^a-z]|$)`),
		handle:    text.Pattern(`(\w+) \*?testing\.(?:T|TB)\b|^func \((\w+) `),
	},
	"python": {
		functions: of("function_definition"),
		classes:   of("class_definition"),
		calls:     of("call decorator"),
		failures:  of("assert_statement raise_statement"),
		testName:  text.Pattern(`^test`),

		raisesForAbstract: true,
	},
	"javascript": {
		functions: of("function_declaration generator_function_declaration method_definition " +
			"function_expression arrow_function"),
		classes:  of("class_declaration abstract_class_declaration class"),
		calls:    of("call_expression new_expression member_expression generic_type"),
		failures: of("throw_statement satisfies_expression"),
		testCall: text.Pattern(
			`(?s)^(it|test|Deno\.test)(\.(only|concurrent|serial))*(\.(each|for|runIf|skipIf)\W.*)?$`),
		handle: text.Pattern(`^(?:async\b)?\s*(?:function\b[^(]*)?\(?\s*(t|done|cb|assert)\b`),

		raisesForAbstract: true,
	},
	"rust": {
		functions: of("function_item"),
		classes:   of("impl_item trait_item"),
		calls:     of("call_expression macro_invocation"),
		failures:  of("try_expression"),
		test:      text.Pattern(`#\[([\w:]+::)?(rs)?test\b`),
	},
	"java": {
		functions: of("method_declaration"),
		classes:   of("class_declaration interface_declaration enum_declaration record_declaration"),
		calls:     of("method_invocation method_reference object_creation_expression"),
		failures:  of("assert_statement throw_statement"),
		test:      annotatedTest,
	},
	"kotlin": {
		functions: of("function_declaration"),
		classes:   of("class_declaration object_declaration"),
		calls:     of("call_expression infix_expression"),
		failures:  of("throw_expression"),
		test:      annotatedTest,
	},
	"csharp": {
		functions: of("method_declaration local_function_statement"),
		classes:   of("class_declaration struct_declaration record_declaration interface_declaration"),
		calls:     of("invocation_expression"),
		failures:  of("throw_statement throw_expression"),
		test:      text.Pattern(`[\[,]\s*(Fact|Theory|Test|TestCase|TestMethod)\b`),
	},
	"php": {
		functions: of("function_definition method_declaration anonymous_function arrow_function"),
		classes:   of("class_declaration trait_declaration"),
		calls: of("function_call_expression member_call_expression nullsafe_member_call_expression " +
			"scoped_call_expression"),
		failures: of("throw_expression"),
		test:     text.Pattern(`#\[Test\]|@test\b`),
		testName: text.Pattern(`^test`),
		testCall: text.Pattern(`^(it|test)$`),

		raisesForAbstract: true,
	},
	"ruby": {
		functions: of("method singleton_method do_block block"),
		classes:   of("class module"),
		calls:     of("call identifier"),
		testName:  text.Pattern(`^test_`),
		testCall:  text.Pattern(`^(it|specify|test)$`),

		raisesForAbstract: true,
	},
	"c":   cFamily,
	"cpp": cFamily,
}

// languageOf names a file's language, or gives "".
func languageOf(file string) string {
	if language := languages.For(file); language != nil {
		return language.Name
	}
	return ""
}

// related reports whether code in one file can use what another declares.
func related(a, b string) bool {
	x, y := languageOf(a), languageOf(b)
	return x != "" && (x == y || siblings[x] == y && y != "")
}

var siblings = map[string]string{"java": "kotlin", "kotlin": "java", "c": "cpp", "cpp": "c"}
