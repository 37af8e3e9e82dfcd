// Package grounding ties goals and plans to what memory knows of a commit.
package grounding
