package background

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"

	"gate/domain/fault"
	"gate/server/api"
	"gate/store/proc"
	"gate/store/state"
	"gate/tools/jobs"
	"gate/tools/project"
)

// tick is how soon a server notices a dead worker, an expired claim or the end of a hold.
const tick = time.Second

// Serve serves MCP, the HTTP API and the page until ctx ends. An empty address
// means the default, or another port if that is taken. Ready is told the URL.
func Serve(ctx context.Context, host *project.Host, address string, ready func(url string)) error {
	if name, _, err := net.SplitHostPort(address); address != "" && (err != nil || !api.IsLoopback(name)) {
		return fault.New(fault.InvalidArgument,
			"Gate listens on loopback only, and %q is not such an address; use one like %s", address, DefaultAddress)
	}
	handler, err := api.Handler(host)
	if err != nil {
		return err
	}
	owner := pageLock{host.Home}
	key := rand.Text()
	ports, lock, err := listenAndLock(ctx, owner, address, key)
	if err != nil {
		return err
	}
	defer handOver(context.WithoutCancel(ctx), host, lock)
	s := start(host, ports, withEnvironments(handler, key))
	ready(ports.url())
	return s.run(ctx, func() bool { return false })
}

// handOver gives up the page's lock, if it was held. Jobs still need somebody
// to notice a dead worker or the end of a hold.
func handOver(ctx context.Context, host *project.Host, lock *proc.Lock) {
	if lock != nil {
		lock.Release()
	}
	if stateSays(ctx, host, (*state.Tx).Busy) {
		if _, err := (Launcher{Home: host.Home}).PageURL(ctx); err != nil {
			slog.Warn("nothing watches the jobs until the next call", "cause", err)
		}
	}
}

// listenAndLock listens, and takes the page's lock unless another server has it at another address.
func listenAndLock(ctx context.Context, owner pageLock, address, key string) (listeners, *proc.Lock, error) {
	unlock, err := owner.freeze(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	wanted := []string{address}
	if address == "" {
		wanted = owner.usualAddresses()
	}
	inTheWay := func(address string) bool { return portOf(address) == portOf(owner.address()) }
	if owner.held() && slices.ContainsFunc(wanted, inTheWay) {
		askToLeave(owner)
	}
	var ports listeners
	if address == "" {
		ports, err = owner.listenAsUsual(ctx)
	} else {
		ports, err = listen(ctx, address)
	}
	if err != nil {
		return nil, nil, err
	}
	lock, err := owner.take()
	if errors.Is(err, proc.ErrLocked) {
		return ports, nil, nil
	} else if err == nil {
		err = owner.publish(ports.url(), key)
	}
	return ports, lock, err
}

// askToLeave has a page that started on demand give up its port. Another `gate serve` does not.
func askToLeave(owner pageLock) {
	var wanted *proc.Lock
	deadline := time.Now().Add(4 * tick)
	for owner.held() && time.Now().Before(deadline) {
		if wanted == nil {
			wanted, _ = proc.TryLock(owner.wantedLock()) // it fails at the moment at which the server looks at it
		}
		time.Sleep(20 * time.Millisecond)
	}
	if wanted != nil {
		wanted.Release()
	}
}

// stateSays reports false if the state cannot be read, which then has nothing to show.
func stateSays(ctx context.Context, host *project.Host, condition func(*state.Tx) (bool, error)) bool {
	store, err := host.State(ctx)
	if err != nil {
		return false
	}
	holds, err := state.Get(ctx, store, condition)
	return holds && err == nil
}

// A running server answers requests, and meanwhile keeps the jobs moving.
type running struct {
	host   *project.Host
	http   *http.Server
	failed chan error
}

func start(host *project.Host, ports listeners, handler http.Handler) *running {
	host.Serving, host.Launcher = true, Launcher{Home: host.Home, Own: ports.url()}
	s := &running{host: host, failed: make(chan error, len(ports)), http: &http.Server{
		Handler:           api.Guard(handler),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
	}}
	for _, listener := range ports {
		go func() { s.failed <- s.http.Serve(listener) }()
	}
	return s
}

// run returns once ctx ends or over says so.
func (s *running) run(ctx context.Context, over func() bool) error {
	defer s.shutDown(context.WithoutCancel(ctx))
	follower := &follower{host: s.host}
	defer follower.flush(context.WithoutCancel(ctx))
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var lastComplaint string
	for {
		select {
		case err := <-s.failed:
			return err
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		if over() {
			return nil
		}
		problems, err := jobs.ReconcileAll(ctx, s.host)
		err = errors.Join(append(problems, err, follower.follow(ctx))...)
		if err != nil && err.Error() != lastComplaint {
			lastComplaint = err.Error()
			slog.Warn("jobs were not reconciled", "cause", err)
		}
	}
}

func (s *running) shutDown(ctx context.Context) {
	grace, cancel := context.WithTimeout(ctx, tick)
	defer cancel()
	if err := s.http.Shutdown(grace); err != nil {
		_ = s.http.Close() // streams never end by themselves
	}
}
