//go:build cgo

package jvm_test

import (
	"testing"

	"gate/domain/source/jvm"
	"gate/domain/source/sourcetest"
)

func TestEdges(t *testing.T) { sourcetest.Run(t, jvm.Java, jvm.Kotlin) }
