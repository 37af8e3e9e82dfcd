package checks

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"gate/domain/text"
)

// The parts of a job that matter here: https://docs.gitlab.com/ci/yaml/
type gitlabJob struct {
	Extends, Script, Only         yaml.Node
	Environment, Release, Secrets yaml.Node
	Stage, When                   string
	MayFail                       string `yaml:"allow_failure"`
	Variables                     map[string]string
	Rules                         []struct{ If, When string }
}

const (
	gitlabFile = ".gitlab-ci.yml"
	// maxExtends is GitLab's own limit.
	maxExtends = 11
)

// A pipeline is the top-level keys of a project's files, in their order.
type pipeline struct {
	names []string
	nodes map[string]*yaml.Node
	files map[string]string // by name
}

func (f *finder) gitlab() (found []candidate) {
	p := pipeline{nodes: map[string]*yaml.Node{}, files: map[string]string{}}
	f.include(&p, gitlabFile)
	var shared map[string]string
	if node := p.nodes["variables"]; node != nil {
		shared = decode[map[string]string](node)
	}
	for _, name := range p.names {
		j := p.job(name)
		publishes := name == "pages" || says(name+" "+j.Stage, outward)
		if strings.HasPrefix(name, ".") || publishes || !j.runsOnMergeRequest() {
			continue
		}
		vars := values{"CI_PROJECT_DIR": "."}.with("", shared).with("", j.Variables)
		s := step{source: p.files[name], script: strings.Join(scalars(&j.Script), "\n"), vars: vars, env: j.Variables}
		found = append(found, f.checksIn(s)...)
	}
	return found
}

// include adds a file, after the repository's own files that it includes.
func (f *finder) include(p *pipeline, file string) {
	if f.open[file] {
		return
	}
	f.open[file] = true
	document := readYAML[yaml.Node](f.text(file))
	if len(document.Content) == 0 {
		return
	}
	names, nodes := entries(document.Content[0])
	if i := slices.Index(names, "include"); i >= 0 {
		for _, item := range append([]*yaml.Node{nodes[i]}, nodes[i].Content...) {
			local := cmp.Or(decode[struct{ Local string }](item).Local, item.Value)
			f.include(p, strings.TrimPrefix(local, "/"))
		}
	}
	for i, name := range names {
		if p.nodes[name] == nil {
			p.names = append(p.names, name)
		}
		p.nodes[name], p.files[name] = nodes[i], file
	}
}

// job returns a job with what it extends.
func (p pipeline) job(name string) (j gitlabJob) {
	depth := 0
	var layers []*yaml.Node
	var gather func(name string)
	gather = func(name string) {
		node := p.nodes[name]
		if depth++; node == nil || depth > maxExtends {
			return
		}
		own := decode[gitlabJob](node)
		for _, parent := range scalars(&own.Extends) {
			gather(parent)
		}
		layers = append(layers, node)
	}
	gather(name)
	variables := map[string]string{}
	for _, layer := range layers {
		_ = layer.Decode(&j) // what it leaves out stays as the layer below has it
		maps.Copy(variables, j.Variables)
	}
	j.Variables = variables
	return j
}

var otherPipelines = text.Pattern(`CI_COMMIT_TAG\s*($|=~|&&|!= null)|== "(schedule|web)"`)

func (j gitlabJob) runsOnMergeRequest() bool {
	only := scalars(&j.Only)
	ruled := len(j.Rules) == 0 || slices.ContainsFunc(j.Rules, func(rule struct{ If, When string }) bool {
		return !among(rule.When, "never manual") && !otherPipelines().MatchString(rule.If)
	})
	deploys := !j.Environment.IsZero() || !j.Release.IsZero() || !j.Secrets.IsZero()
	return ruled && !deploys && j.When != "manual" && j.MayFail != "true" &&
		(len(only) == 0 || hasAny(only, "merge_requests branches pushes"))
}
