// Package grammars gives the tree-sitter grammar of a file, for those who read code statement by statement.
// Without cgo it is empty.
package grammars
