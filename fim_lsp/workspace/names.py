"""Recognises files that hold secrets by their paths alone."""

import re
from functools import lru_cache

from pathspec import GitIgnoreSpec

_SECRET_FILES = GitIgnoreSpec.from_lines(
    """.env .env[._-]* *.env .envrc .flaskenv .dev.vars .dev.vars.* .secrets .secrets.*
    *.pem *.key *.crt *.cer *.der *.p8 *.pk8 *.p12 *.pfx *.jks *.keystore *.kdbx *.ppk *.keytab
    *.gpg *.pgp *.asc *.ovpn id_rsa* id_dsa* id_ecdsa* id_ed25519* ssh_host_*_key
    .netrc _netrc .authinfo .npmrc .pypirc .pgpass pgpass.conf .my.cnf .mylogin.cnf .htpasswd
    .git-credentials .s3cfg .boto .dockercfg .vault-token .vault[_-]pass* .terraformrc
    *.tfvars *.tfvars.json *.tfstate *.tfstate.* *.tfrc.json kubeconfig *.kubeconfig
    .ssh/ .aws/ .gnupg/ .kube/ .azure/ .password-store/ **/.config/gcloud/ **/.config/gh/hosts.yml
    **/.docker/config.json **/containers/auth.json **/.cargo/credentials* **/.gem/credentials
    **/.m2/settings.xml **/.composer/auth.json **/huggingface/token rclone.conf /etc/shadow
    **/pass.?*/*.txt gopass-edit*/ **/.ansible/tmp/ ansible-local-*/
    **/appdata/roaming/gcloud/ **/appdata/roaming/gnupg/ **/appdata/roaming/composer/auth.json
    **/github?cli/hosts.yml **/microsoft/usersecrets/ terraform.rc
    """.split()  # noqa: SIM905
)
# Editors and people leave copies such as `.env~`, `#.env#` and `tls.key.bak`.
_COPY = re.compile(r"(?:[~#]|\.(?:bak|backup|old|orig|save|tmp|sw[op]|\d{1,14}))$|(?<=/)#")
_SECRET_WORDS = re.compile(
    r"(?<![a-z])(?:secret|credential|cred|password|passwd|(?:api|private)[_-]?key)s?(?![a-z])"
    r"|(?:secrets|credentials|passwords)(?![a-z])"
)
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


@lru_cache(maxsize=1024)
def is_secret_file(path: str) -> bool:
    # A colon separates a host or an archive from the path inside it.
    name = re.sub(r"[\\:]", "/", path.lower())
    original = _COPY.sub("", _COPY.sub("", name))
    return _SECRET_FILES.match_file(name) or _SECRET_FILES.match_file(original)


@lru_cache(maxsize=1024)
def may_hold_secrets(relative_path: str) -> bool:
    """Such a file may be ordinary source, so it gets suggestions, but is not used as context."""
    return bool(_SECRET_WORDS.search(_WORD_START.sub("_", relative_path).lower()))
