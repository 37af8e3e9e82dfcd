package graph_test

import (
	"testing"

	"gate/domain/graph"
)

func TestIsTest(t *testing.T) {
	for want, files := range map[bool][]string{
		true: {
			"a_test.go", "pkg/testdata/a.go", "test_cart.py", "app/tests.py", "conftest.py", "tests/helpers.py", "src/a.test.ts", "src/a.spec.tsx",
			"src/__tests__/a.js", "src/test/java/Cart.java", "CartTest.kt", "Shop.Tests/Cart.cs", "spec/cart_spec.rb", "cart_unittest.cc",
		},
		false: {"testing/testing.go", "cmd/go/internal/test/test.go", "contest.py", "latest.ts", "Contest.java", "src/attest/a.rs", "inspect.rb"},
	} {
		for _, file := range files {
			if graph.IsTest(file) != want {
				t.Errorf("IsTest(%q) is not %v", file, want)
			}
		}
	}
}
