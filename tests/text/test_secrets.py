"""Which texts are secrets. `§` stands for the secret."""

import pytest

from fim_lsp.text.masks import MASK, hide, mask
from tests.text import fakes
from tests.text.fakes import GITHUB, HEX, JWT, PASSWORD, PEM, PEM_LINES, leaked, scrambled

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
