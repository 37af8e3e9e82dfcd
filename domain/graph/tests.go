package graph

import (
	"path"
	"slices"
	"strings"
)

var (
	testFolders = []string{"test", "tests", "__tests__", "__mocks__", "spec", "specs", "testdata", "e2e", "cypress", "androidtest", "testfixtures"}
	// These are whole words of a name: test_cart.py, cart.spec.ts, cart_test.go.
	testPrefixes = []string{"test_", "test-"}
	testSuffixes = []string{"_test", "_tests", "-test", ".test", ".spec", "_spec", "-spec", "_unittest", ".test-d", ".cy"}
	testStems    = []string{"test", "tests", "conftest"}
	// A class names its file in these languages: CartTest.java.
	classFiles    = []string{".java", ".kt", ".cs", ".php", ".scala", ".swift", ".groovy"}
	classSuffixes = []string{"Test", "Tests", "TestCase"}
)

// IsTest reports whether a file is test code or test data, by the conventions of its language.
func IsTest(file string) bool {
	dir, name := path.Split(file)
	ext := path.Ext(name)
	stem := strings.TrimSuffix(name, ext)
	if ext == ".go" { // the toolchain's own rule
		return strings.HasSuffix(stem, "_test") || strings.Contains("/"+dir, "/testdata/")
	}
	for folder := range strings.SplitSeq(strings.ToLower(dir), "/") {
		if slices.Contains(testFolders, folder) || strings.HasSuffix(folder, ".tests") || strings.HasSuffix(folder, "-tests") {
			return true
		}
	}
	lower := strings.ToLower(stem)
	return slices.Contains(testStems, lower) ||
		slices.ContainsFunc(testPrefixes, func(p string) bool { return strings.HasPrefix(lower, p) }) ||
		slices.ContainsFunc(testSuffixes, func(s string) bool { return strings.HasSuffix(lower, s) }) ||
		slices.Contains(classFiles, ext) && slices.ContainsFunc(classSuffixes, func(s string) bool { return strings.HasSuffix(stem, s) })
}
