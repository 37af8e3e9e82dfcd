package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"gate/store/home"
	"gate/store/sandbox/rule"
)

// in returns the paths of names, which have spaces between them, in a folder.
func in(folder, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, folder+"/"+name)
	}
	return paths
}

// personal lists what every mode hides: browser profiles, which have the cookie of Gate's page, and keyrings.
// The keychains of macOS are not among them: the system guards each item, and agents keep their logins there.
func personal() []string {
	if runtime.GOOS == "darwin" {
		return slices.Concat(
			in("~/Library/Application Support",
				"Google/Chrome Chromium BraveSoftware Arc Dia Vivaldi Firefox librewolf zen "+
					"Orion com.operasoftware.Opera com.operasoftware.OperaGX"),
			[]string{
				"~/Library/Application Support/Microsoft Edge", "~/Library/Application Support/Google/Chrome Beta",
				"~/Library/Application Support/Google/Chrome Dev", "~/Library/Application Support/Google/Chrome Canary",
			},
			in("~", "Library/Cookies Library/Safari Library/Containers/com.apple.Safari .password-store"))
	}
	return slices.Concat(
		in(configHome(), "chromium google-chrome google-chrome-beta google-chrome-unstable google-chrome-canary "+
			"microsoft-edge microsoft-edge-beta microsoft-edge-dev BraveSoftware vivaldi opera mozilla "+
			"librewolf zen falkon"),
		in("~", ".mozilla .librewolf .zen .waterfox .floorp .thunderbird .password-store .gnome2/keyrings"),
		in("~/snap", "firefox chromium brave opera vivaldi"),
		in("~/.var/app",
			"org.mozilla.firefox org.chromium.Chromium com.google.Chrome com.microsoft.Edge com.brave.Browser "+
				"com.vivaldi.Vivaldi com.opera.Opera io.gitlab.librewolf-community app.zen_browser.zen "+
				"org.gnome.Epiphany"),
		in(dataHome(), "keyrings kwalletd epiphany qutebrowser"))
}

// startUpFiles lists what the user's own shell, ssh and desktop run. No mode lets them be written, or made.
func startUpFiles() []string {
	paths := slices.Concat(
		in("~", ".profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .bash_completion .bashrc.d "+
			".oh-my-zsh .kshrc .cshrc .tcshrc .login .logout .inputrc .tmux.conf .ssh"),
		in(cmp.Or(os.Getenv("ZDOTDIR"), "~"), ".zshenv .zprofile .zshrc .zlogin .zlogout"),
		in(configHome(), "fish nushell powershell tmux direnv"),
		[]string{"~/.zshenv", os.Getenv("BASH_ENV"), os.Getenv("ENV"), CargoHome() + "/env"})
	if runtime.GOOS == "darwin" {
		return append(paths, "~/Library/LaunchAgents")
	}
	return slices.Concat(paths,
		in("~", ".pam_environment .xprofile .xinitrc .xsession .xsessionrc"),
		in(configHome(), "autostart autostart-scripts systemd environment.d plasma-workspace i3 sway hypr"),
		in(dataHome(), "applications systemd dbus-1 bash-completion gnome-shell/extensions"))
}

// linkedFrom lists where the links in some folders lead, as a manager of dotfiles makes them.
func linkedFrom(folders []string) (targets []string) {
	for _, folder := range folders {
		entries, _ := os.ReadDir(home.Expand(folder)) // most are absent, or files
		for _, entry := range entries {
			if path := filepath.Join(home.Expand(folder), entry.Name()); isLink(path) && canWrite(path) {
				targets = append(targets, Resolve(path))
			}
		}
	}
	return targets
}

// programFolders lists the folders on the PATH that the user can write, and those that a login puts there once they
// exist.
func programFolders() []string {
	folders := append(filepath.SplitList(os.Getenv("PATH")), "~/bin", "~/.local/bin")
	return slices.DeleteFunc(folders, func(folder string) bool {
		folder = Resolve(home.Expand(folder))
		// Closing a folder with these in it would close all that a step works with.
		holdsAll := rule.Within(Resolve(home.Expand("~/")), folder) || rule.Within(Resolve(os.TempDir()), folder)
		return holdsAll || !canWrite(existing(folder, ""))
	})
}

func forgeLogins() []string { return in(configHome(), "gh glab-cli") }

// credentials lists what strict hides too: well-known keys, and the sockets that act in the user's name.
func credentials() []string {
	return slices.Concat(
		in("~", ".ssh .netrc .git-credentials .pgpass .aws .azure .kube .docker/config.json .vault-token "+
			".terraform.d/credentials.tfrc.json .npmrc .pypirc .gem/credentials .cache/huggingface/token"),
		forgeLogins(),
		in(configHome(), "gcloud git/credentials temporalio"),
		in(CargoHome(), "credentials.toml credentials"),
		[]string{
			cmp.Or(os.Getenv("GNUPGHOME"), "~/.gnupg"), os.Getenv("SSH_AUTH_SOCK"),
			os.Getenv("XDG_RUNTIME_DIR"), "/var/run/docker.sock",
		})
}
