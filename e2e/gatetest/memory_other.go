//go:build !linux

package gatetest

func memoryFolder() string { return "" }
