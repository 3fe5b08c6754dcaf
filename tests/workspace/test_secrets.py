"""Which texts are secrets. `§` stands for the secret."""

import random

import pytest

from fim_lsp.text import masks
from fim_lsp.text.masks import HIDDEN, MASK, Hidden, hide, hide_typed, mask
from fim_lsp.text.secrets import REACH
from tests.workspace import fakes
from tests.workspace.fakes import GITHUB, HEX, JWT, PASSWORD, PEM, PEM_LINES, leaked, scrambled

IN_CODE = r"""
os.environ["API_KEY"] = "§"
password: str = "§"
password: Optional[str] = '§'
getenv("DB_PASSWORD", "§")
os.environ.get('SMTP_PASS', default='§')
os.environ.setdefault("SECRET_KEY", "§")
password = os.getenv("PG", "§")
password = os.environ.get("PG") or "§"
DB_PASS = "§"
dbPass = "§"
redis_pass = "§"
user, password = "admin", "§"
API_KEYS = ["abcdefgh1", "§"]
pwd = b"§"
API_KEY_PROD = "§"
SLACK_TOKEN = "§"
token = "§"
connect(user="a", password="§")
requests.get(url, auth=("admin", "§"))
HTTPBasicAuth("admin", "§")
smtp.login("me@example.org", "§")
headers = {"Authorization": "Bearer §"}
headers["X-Api-Key"] = "§"
request.setHeader("Authorization", "Basic §");
"Authorization: Bearer §"
{"client_secret": "§", "id": 1}
"{\"password\": \"§\"}"
if password == "§":
SECRET_KEY = (⏎    "§"⏎)
SECRET = ("abc1"⏎          "§")
const apiKey = `§`;
const apiKey = process.env.KEY || '§';
const secret =⏎  "§";
process.env.DB_PASSWORD ?? "§"
private static final String PASSWORD = "§";
config.setPassword("§");
var password string = "§"
jwtSecret := []byte("§")
const API_KEY: &'static str = r#"§"#;
let password = String::from("§");
char password[] = "§";
#define WIFI_PASSWORD "§"
'password' => '§',
define('DB_PASSWORD', '§');
ENV.fetch("DB_PASSWORD", "§")
password: SecretStr = SecretStr("§")
run(["tool", "--password", "§"])
url = "postgres://app:§@db/main"
url = "redis://:§@cache"
get("https://example.org/?api_key=§&page=2")
dsn = "host=db password=§ port=5432"
"Server=db;User Id=sa;Password=§;"
# password: §
"CREATE USER a IDENTIFIED BY '§'"
"""
IN_DATA = r"""
password: §
  db_password: § # rotate it
password: '§'
password: |⏎  §⏎next: 1
password:⏎  §
- name: DB_PASSWORD⏎  value: §
- POSTGRES_PASSWORD=§
api-key = §
[db]⏎pass=§
spring.datasource.password=§
export DB_PASS=§
PGPASSWORD=§ psql
DB_PASSWORD=${DB_PASSWORD:-§}
ENV DB_PASSWORD §
requirepass §
tool --password § --user a
tool --token=§
curl -H "Authorization: Bearer §" example.org
curl -u admin:§ example.org
mysql -u root -p§
<password>§</password>
<add key="Password" value="§" />
variable "db_password" {⏎  default = "§"⏎}
ALTER ROLE a WITH PASSWORD '§';
"""
ORDINARY_CODE = r"""
password = getpass("Password: ")
password = request.form["password"]
password = os.environ.get("DB_PASSWORD")
password = os.getenv("DB_PASSWORD", "")
def login(user: str, password: str = "") -> Token:
connect(password=password, token=token2)
print("password: ", password, "ok")
url = "?token=" + token + "&page=1"
fields = ["username", "password", "email"]
PASSWORD_FILE = "/etc/app/password"
PASSWORD_FIELD = "passwd"
token_type = "bearer"
eos_token = "</s>"
if token == "identifier":⏎    pass⏎"text"
key = "content_length_2"
sort(key="created_at")
labels = {"password": "Your password"}
headers = {"Authorization": f"Bearer {token}"}
# Uses Bearer authentication.
url = f"postgres://{user}:{password}@{host}"
url = "http://localhost:8080/a@b"
from huggingface_hub import hf_hub_download
digest = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
id = "123e4567-e89b-12d3-a456-426614174000"
class Wav2Vec2ForSequenceClassificationV2Output: pass
letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
parser.add_argument("--password", "-p")
secret = get_secret("database")
let secret: Uint8Array = bytes;
author = "Ada Lovelace"
compass = "north"
PASSWORD = "password"
# Then pass `strict=True` to it.
if (typeof secret === "object") {}
if line.endswith("PRIVATE KEY-----"):⏎    return⏎
"""
ORDINARY_DATA = r"""
password: ${DB_PASSWORD}
token: ${{ secrets.GITHUB_TOKEN }}
password: "{{ vault_password }}"
export API_KEY="$API_KEY"
PASSWORD=$(cat file)
password_min_length: 12
secret: true
secrets:⏎  - db
password:⏎  type: string
key: build-cache-linux
let password = field
"""


def rows(table, bare):
    return [(row.replace("⏎", "\n"), bare) for row in table.strip().split("\n")]


def masked(text, bare=False):
    return mask(hide(text, bare))


@pytest.mark.parametrize(("form", "bare"), rows(IN_CODE, False) + rows(IN_DATA, True))
def test_a_name_gives_its_value_away(form, bare):
    text = f"before\n{form}\nafter\n".replace("§", PASSWORD)
    assert not leaked(PASSWORD, sent := masked(text, bare), 4)
    assert sent.startswith(f"before\n{form[:3]}")
    assert sent.endswith("\nafter\n")


@pytest.mark.parametrize(
    "value",
    [
        "abc",
        "correct horse battery staple",
        "$ecret!1",
        "пароль",
        "1234",
        "SUPER_SECRET",
        "a.b.c",
        "p@ss(w0rd",
    ],
)
@pytest.mark.parametrize(("form", "bare"), [('password = "§"', False), ("password: §", True)])
def test_any_password_counts(form, bare, value):
    assert masked(form.replace("§", value), bare) == form.replace("§", MASK)


@pytest.mark.parametrize(
    "key",
    [
        GITHUB,
        JWT,
        fakes.AWS,
        "gh" + "p_" + "a" * 36,
        "sk" + "-proj-" + scrambled(48),
        "sk" + "_live_" + scrambled(24),
        "xo" + "xb-1234567890-" + scrambled(24),
        "AI" + "za" + scrambled(35),
        "hf" + "_" + "abcdefghij" * 3,
        scrambled(19) + "/" + scrambled(20),
    ],
    ids=range(10),
)
def test_a_key_needs_no_name(key):
    assert masked(f'send("{key}", 1)') == f'send("{MASK}", 1)'


def test_a_weak_name_needs_a_random_value():
    assert masked(f'MAPS_KEY = "{HEX}"') == f'MAPS_KEY = "{MASK}"'


@pytest.mark.parametrize(
    "block",
    [
        PEM,
        PEM.replace("\n", "\\n"),
        PEM.replace("\n", " "),
        PEM.replace("\n", "\n    # "),
        PEM.replace("\n", '\\n" +\n    "'),
        PEM.replace("\n", "\nProc-Type: 4,ENCRYPTED\n\n", 1),
        PEM.replace("\n", "\r\n"),
        PEM.rpartition("\n")[0],
    ],
    ids=range(8),
)
def test_a_private_key_in_any_wrapping(block):
    sent = masked(f'KEY = """{block}"""\nafter = 1\n')
    assert not leaked("".join(PEM_LINES), sent)
    assert "after = 1" in sent


@pytest.mark.parametrize(("text", "bare"), rows(ORDINARY_CODE, False) + rows(ORDINARY_DATA, True))
def test_ordinary_code_is_left_alone(text, bare):
    assert masked(text, bare) == text


@pytest.mark.parametrize(
    ("form", "secret", "bare", "shown"),
    [
        ('password = "§"', PASSWORD, False, ""),
        ('token = "§', HEX, False, ""),
        ("api_token: §", HEX, True, ""),
        ('url = "postgres://app:§"', PASSWORD, False, ""),
        ('h = "Bearer §"', HEX, False, ""),
        ('send("§")', GITHUB, False, "ghp"),
        ('send("§")', JWT, False, "ey"),
        (f"{fakes.PEM_BEGIN}\n§", PEM_LINES[0], False, ""),
    ],
    ids=range(8),
)
def test_a_secret_is_hidden_while_it_is_typed(form, secret, bare, shown):
    for length in range(len(shown) + 1, len(secret) + 1):
        text = form.replace("§", secret[:length])
        hidden = hide_typed(Hidden().updated(text, bare), form.index("§") + length)
        assert mask(hidden) == form.replace("§", MASK)


@pytest.mark.parametrize(
    "line",
    ["password = get_password(user)", "x = hf_hub_download", 'f(key="name")', '"http://a:8080/"'],
)
def test_ordinary_code_is_not_hidden_while_it_is_typed(line):
    for length in range(len(line) + 1):
        assert hide_typed(Hidden().updated(line[:length], False), length) == line[:length]


def test_searching_around_a_change_misses_nothing():
    rng = random.Random(0)
    pieces = [f'password = "{PASSWORD}"\n', PEM + "\n", f'"{GITHUB}"\n', "x = f(1)\n" * 600]
    text, hidden = "".join(pieces * 6), Hidden()
    for _ in range(60):
        at, new = rng.randrange(len(text)), rng.choice([*pieces, '"', "\n", ""])
        text = text[:at] + new + text[at + rng.choice([0, 1, 40]) :]
        hidden = hidden.updated(text, False)
        pairs = set(zip(hidden.text, hide(text), strict=True))
        assert all(found in (HIDDEN, wanted) for found, wanted in pairs)
    assert hidden.text.count("f(1)") >= text.count("f(1)") - 5


@pytest.mark.parametrize("later", ['passw = "§"', 'password = os.get"§"', 'password = x\n"§"'])
def test_a_secret_stays_hidden_while_its_line_is_edited(later):
    hidden = Hidden().updated(f'password = "{PASSWORD}"', False)
    assert mask(hidden.updated(later.replace("§", PASSWORD), False).text) == later.replace(
        "§", MASK
    )


def test_closing_a_string_frees_the_rest_of_the_line():
    hidden = Hidden().updated('f(password="abc, port=1)', False)
    assert mask(hidden.updated('f(password="abc", port=1)', False).text).endswith('", port=1)')


def test_a_key_in_a_long_file_searches_only_its_surroundings(monkeypatch):
    text, searched = "x = f(1); " * 100_000, []
    hidden = Hidden().updated(text, False)
    monkeypatch.setattr(masks, "find_secrets", lambda text, _: searched.append(len(text)) or ())
    assert HIDDEN not in hidden.updated(text[:500_000] + "y" + text[500_000:], False).text
    assert sum(searched) <= 2 * REACH + 1


@pytest.mark.parametrize(
    "unit",
    [
        *("a", " ", "A1b", "eyJ", "key", "password", "password=", 'password="', 'token:"a" '),
        *("://a:", "Bearer ", "mysql ", "pass\n ", "key: |\n", "<key>", "PRIVATE KEY-----", "\\"),
    ],
)
def test_the_search_is_linear(unit):
    """A quadratic one would take hours on these lines."""
    text = "password = " + unit * (200_000 // len(unit))
    assert len(hide(text, True)) == len(text)
