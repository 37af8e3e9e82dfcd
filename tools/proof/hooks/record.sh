# The shell that runs a check reads this first, while Gate builds code that has seeded faults. A test runner that
# starts is then only recorded in the folder GATE_UNITS, for the driver in package faults to run.
unset GATE_IN_TEST PYTEST_CURRENT_TEST NODE_TEST_CONTEXT
export TURBO_ENV_MODE=loose
export TOX_OVERRIDE="${TOX_OVERRIDE:+$TOX_OVERRIDE;}testenv.pass_env+=GATE_*,PYTHONPATH"
for gate_shim in "$GATE_HOOKS"/shims/py*; do
	if command -v "${gate_shim##*/}" >/dev/null; then PATH="$gate_shim:$PATH"; fi
done
# A cached pass reaches no site, and vet would refuse the faults.
case $GATE_LANGUAGES in *.go*)
	GOFLAGS="$(go env GOFLAGS) $GATE_GOFLAGS -count=1 -vet=off${GATE_UNITS:+ -exec=gate-record}" && export GOFLAGS
	;;
esac
case $GATE_LANGUAGES in *.rs*)
	# A wrapper such as sccache compiles in a daemon, which sees the checkout and not the scratch tree.
	export RUSTC_WRAPPER=
	gate_host=$(rustc -vV | sed -n 's/^host: //p' | tr 'a-z.-' 'A-Z__')
	[ -z "$GATE_UNITS" ] || export "CARGO_TARGET_${gate_host}_RUNNER=gate-record"
	;;
esac
