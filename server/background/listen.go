package background

import (
	"context"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/natefinch/atomic"

	"gate/domain/fault"
)

// DefaultAddress is where Gate listens unless it is taken.
const DefaultAddress = "127.0.0.1:4177"

const onPort = "127.0.0.1:"

// listeners are those of one server. New links lead to the first.
type listeners []net.Listener

func (l listeners) url() string { return "http://" + l[0].Addr().String() }

func (l listeners) close() {
	for _, listener := range l {
		_ = listener.Close() // nothing was written
	}
}

// listen takes each of the addresses that is free, and fails if none is.
func listen(ctx context.Context, addresses ...string) (ports listeners, err error) {
	for _, address := range addresses {
		var listener net.Listener
		if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", address); err == nil {
			ports = append(ports, listener)
		}
	}
	if len(ports) == 0 {
		return nil, fault.New(fault.PageUnavailable, "%w; choose another port with --addr", err)
	}
	return ports, nil
}

// usualAddresses are those to which links may have been handed out.
func (p pageLock) usualAddresses() []string {
	stored, _ := os.ReadFile(p.home.SparePort()) // absent until the default was taken
	if _, err := strconv.ParseUint(string(stored), 10, 16); err != nil {
		return []string{DefaultAddress}
	}
	return []string{DefaultAddress, onPort + string(stored)}
}

// listenAsUsual listens on the usual addresses, or else on a new spare port.
func (p pageLock) listenAsUsual(ctx context.Context) (listeners, error) {
	if ports, err := listen(ctx, p.usualAddresses()...); err == nil {
		return ports, nil
	}
	ports, err := listen(ctx, onPort+"0")
	if err != nil || p.address() != "" && p.held() { // the links of that other server come first
		return ports, err
	}
	return ports, atomic.WriteFile(p.home.SparePort(), strings.NewReader(portOf(ports.url())))
}

func portOf(address string) string { return address[strings.LastIndex(address, ":")+1:] }
