package attempt

import (
	"io"
	"os"
	"strings"

	"gate/store/home"
)

// A Passage is a piece of a job's transcript.
type Passage struct {
	Text             string
	Start, End, Size int64 // in bytes
}

// ReadTranscript returns up to limit bytes from an offset, or the last ones for a negative offset.
// A job that has said nothing has an empty transcript.
func ReadTranscript(dir home.Dir, jobID string, offset, limit int64) Passage {
	file, err := os.Open(dir.Log(jobID))
	if err != nil {
		return Passage{}
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	if offset < 0 {
		offset = max(0, size-limit)
	}
	content, _ := io.ReadAll(io.NewSectionReader(file, offset, limit))
	passage := string(content)
	// Stop at a line's end, so that the next passage starts with a whole character.
	if last := strings.LastIndexByte(passage, '\n'); last >= 0 {
		passage = passage[:last+1]
	}
	return Passage{strings.ToValidUTF8(passage, ""), offset, offset + int64(len(passage)), size}
}
