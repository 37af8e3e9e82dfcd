// Package progress carries news of a slow call back to whoever made it.
package progress

import (
	"context"
	"fmt"
)

// An Update says how far a call has come. Total is zero when it is not known.
type Update struct {
	Message     string
	Done, Total int
}

func (u Update) String() string {
	if u.Total == 0 {
		return u.Message
	}
	return fmt.Sprintf("%s (%d of %d)", u.Message, u.Done, u.Total)
}

type listenerKey struct{}

// Listen returns a context whose updates go to listen, from any goroutine.
func Listen(ctx context.Context, listen func(Update)) context.Context {
	return context.WithValue(ctx, listenerKey{}, listen)
}

// Report sends an update to ctx's listener, if it has one.
func Report(ctx context.Context, update Update) {
	if listen, ok := ctx.Value(listenerKey{}).(func(Update)); ok {
		listen(update)
	}
}
