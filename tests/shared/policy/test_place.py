"""What depends on the files that are really there."""

import pytest

from sentinel.shared.policy.model import Category
from sentinel.shared.policy.place import locate


@pytest.fixture
def category(judged, project):
    return lambda command, cwd=project: judged(command, locate(str(cwd))).category


def add_worktree(project, folder):
    (project / ".git/worktrees" / folder.name).mkdir(parents=True)
    folder.mkdir(parents=True)
    (folder / ".git").write_text(f"gitdir: {project}/.git/worktrees/{folder.name}\n")
    return folder


def test_the_project_is_the_worktree_in_which_the_agent_started(project):
    assert locate(str(project / "src")).project == str(project)
    assert locate("/usr", started_in=str(project / "src")).project == str(project)


def test_a_folder_in_no_repository_is_its_own_project(project):
    (project.parent / ".git").mkdir()
    assert locate(str(project.parent / "missing")).project == str(project.parent / "missing")


def test_home_and_its_parents_are_no_project(project, category):
    assert [locate(str(folder)).project for folder in (project.parent, project.parent.parent, "/")] == [None] * 3
    assert category("touch a", project.parent) is Category.OUTSIDE
    assert category("ls", project.parent) is Category.READ


def test_a_home_inside_the_temp_folder_is_not_scratch_space(category):
    assert category("touch $TMPDIR/a") is Category.EDIT
    assert category("touch ~/a") is Category.OUTSIDE
    assert category("touch ~/.agentsentinel.yaml") is Category.GUARD
    assert category("cat ~/.ssh/config") is Category.SECRETS
    assert category("rm -rf $TMPDIR/home") is Category.DANGEROUS


def test_symlinks_are_followed(project, category):
    (project / "up").symlink_to(project.parent)
    (project / "notes").symlink_to(project.parent / ".ssh/id_rsa")
    (project / "hooks").symlink_to(".git/hooks")
    assert category("touch up/a") is Category.OUTSIDE
    assert category("cd up && touch a") is Category.OUTSIDE
    assert category("touch up/shop/a") is Category.EDIT
    assert category("cat notes") is Category.SECRETS
    assert category("touch hooks/pre-commit") is Category.GUARD


def test_a_settings_file_kept_in_the_project_is_guarded(project, category):
    (project.parent / ".agentsentinel.yaml").symlink_to(project / "dotfiles.yaml")
    assert category("touch dotfiles.yaml") is Category.GUARD


def test_a_project_that_is_a_settings_folder_is_guarded(project, category):
    assert category("touch settings.json", project.parent / ".claude") is Category.GUARD


def test_globs_are_matched_against_the_files(project, category):
    (project / "src/server.pem").touch()
    (project / "--output=x").touch()
    assert category("cat src/*") is Category.SECRETS
    assert category("cat src/[[:alpha:]]erver.p?m") is Category.SECRETS
    assert category("cat src/*.py 'src/*'") is Category.READ
    assert category("sort *") is Category.EDIT


def test_cd_into_a_folder_that_exists_does_not_fail(category):
    assert category("cd src; touch ../a") is Category.EDIT
    assert category("cd missing; touch ../a") is Category.OUTSIDE


def test_checkout_tells_a_folder_from_a_branch(category):
    assert category("git checkout src") is Category.RESET
    assert category("git checkout main") is Category.GIT


def test_other_worktrees_are_outside(project, category, tmp_path):
    in_temp = add_worktree(project, tmp_path / "fix")
    nested = add_worktree(project, project / ".worktrees/next")
    assert category(f"touch {in_temp}/a") is Category.OUTSIDE
    assert category(f"touch {nested}/a") is Category.OUTSIDE
    assert category(f"touch {project}/a", nested) is Category.OUTSIDE
    assert category("touch a", in_temp) is Category.EDIT


def test_a_worktree_in_an_agents_folder_is_an_ordinary_project(project, category):
    worktree = add_worktree(project, project / ".claude/worktrees/fix")
    assert category("touch a && make", worktree) is Category.BUILD
    assert category("touch .claude/settings.json", worktree) is Category.GUARD


def test_a_shared_stash_is_not_popped(project, category):
    assert category("git stash pop") is Category.GIT
    worktree = add_worktree(project, project.parent / "fix")
    assert category("git stash pop") is Category.OUTSIDE
    assert category("git stash pop", worktree) is Category.OUTSIDE


def test_a_python_module_of_the_project_is_one_of_its_scripts(project, category):
    (project / "src/shop").mkdir()
    assert category("python -m shop.report") is Category.BUILD
    assert category("python -m shop.deploy") is Category.DEPLOY
