package background

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync/atomic"
	"time"

	"gate/server/api"
	"gate/store/proc"
	"gate/store/state"
	"gate/tools/project"
)

// idleLife is how long the page that started on demand outlives its last use.
const idleLife = 10 * time.Minute

// ServePage serves the page alone, for as long as a decision or a job is pending or it is in use.
func ServePage(ctx context.Context, host *project.Host, lock *proc.Lock) error {
	defer lock.Release()
	owner := pageLock{host.Home}
	ports, err := owner.listenAsUsual(ctx)
	if err != nil {
		return err
	}
	page := &onDemand{host: host, owner: owner, lock: lock, ports: ports}
	key := rand.Text()
	if err := owner.publish(ports.url(), key); err != nil {
		return err
	}
	handler := withEnvironments(page.noteUse(api.PageHandler(host)), key)
	return start(host, ports, handler).run(ctx, func() bool { return page.leave(ctx) })
}

// onDemand is the server that starts when a tool hands out a link.
type onDemand struct {
	host        *project.Host
	owner       pageLock
	lock        *proc.Lock
	ports       listeners
	lastRequest atomic.Int64 // in Unix seconds
}

func (p *onDemand) noteUse(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.lastRequest.Store(time.Now().Unix())
		next.ServeHTTP(w, r)
	})
}

func (p *onDemand) idle(ctx context.Context) bool {
	linked, _ := p.owner.lastUse()
	requested := time.Unix(p.lastRequest.Load(), 0)
	if time.Since(linked) <= idleLife || time.Since(requested) <= idleLife {
		return false
	}
	return !stateSays(ctx, p.host, (*state.Tx).Pending)
}

// leave reports whether the server is to end. If it is idle, it gives up its port before another link is handed out.
func (p *onDemand) leave(ctx context.Context) bool {
	if _, exists := p.owner.lastUse(); !exists || proc.Held(p.owner.wantedLock()) {
		return true
	}
	if !p.idle(ctx) {
		return false
	}
	unlock, err := p.owner.freeze(ctx)
	if err != nil {
		return false
	}
	defer unlock()
	if !p.idle(ctx) {
		return false
	}
	p.ports.close()
	p.lock.Release()
	return true
}
