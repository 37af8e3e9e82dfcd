//go:build !unix

package sandbox

func canWrite(string) bool { return true }

func canChange(string) bool { return true }
