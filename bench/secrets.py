"""How many made-up secrets get past redaction.

    python -m bench.secrets [RULES.toml] [--show]

The places and the passwords below were written after the rules, and no test holds them. RULES.toml is a secret
scanner's rule list in the format of Gitleaks and Betterleaks: keys are generated from each of its patterns that needs
no name beside it. A secret is missed if any six of its characters in a row are left.
"""

import argparse
import random
import re
import string
import tomllib
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from re import _parser

from dreaming.redaction import redact

# § stands for the secret. A place that starts with ! has no name beside the secret that tells what it is.
PLACES = r"""
MAIL_PASSWORD=§
export RABBITMQ_DEFAULT_PASS="§"
set ADMIN_PWD=§
set -gx GRAFANA_PASSWORD '§'
docker run -d -e MSSQL_SA_PASSWORD='§' mssql
kubectl create secret generic db --from-literal=password='§'
helm install db bitnami/postgresql --set auth.postgresPassword='§'
terraform apply -var 'db_password=§'
ansible-playbook site.yml -e "ansible_become_pass=§"
heroku config:set SMTP_PASSWORD='§' -a shop
fly secrets set SESSION_SECRET='§'
vault kv put secret/db password='§'
az sql server create -n db -u admin --admin-password '§'
gcloud sql users set-password root --password='§'
wget --user=ci --password='§' https://example.org/a.zip
psql "host=db user=app password=§ dbname=shop"
mosquitto_sub -h broker -u sensor -P '§' -t '#'
influx -username admin -password '§'
clickhouse-client --user default --password '§'
nmcli dev wifi connect office password '§'
mount -t cifs //nas/share /mnt -o username=sam,password=§
gpg --batch --passphrase '§' -c dump.sql
unzip -P '§' export.zip
sshpass -p '§' scp a.txt box:
echo "§" | sudo -S -k make install
curl -d '{"user":"sam","password":"§"}' localhost/login
curl -H 'X-Api-Key: §' localhost
git clone https://sam:§@git.example.org/shop.git
CELERY_BROKER_URL=amqp://guest:§@rabbit:5672//
spring:\n  datasource:\n    password: §\n    username: app
stringData:\n  admin-password: "§"
[pypi]\nusername = sam\npassword = §
[database]\npasswd = '§'
<server><id>repo</id><password>§</password></server>
<property name="hibernate.connection.password" value="§"/>
storePassword '§'
bindpw §
smtp_pass: §
'PASSWORD': '§',
:password => '§'
Password: "§",
private static final String DB_PASS = "§";
app.config['SECRET_KEY'] = '§'
conn = pymysql.connect(host='db', user='app', passwd='§')
System.getenv().getOrDefault("DB_PASSWORD", "§")
parser.add_argument("--password", default="§")
cy.get('[name=password]').type('§')
req.SetBasicAuth("sam", "§")
ALTER USER app PASSWORD '§';
+DB_PASSWORD=§
    14→REDIS_PASSWORD=§
.env:7:POSTGRES_PASSWORD=§
Username: admin\nPassword: §
the db password is § if you need it
I changed the root password to §
pw: §
you can log in as admin with password §
Das Passwort ist §
!INSERT INTO users VALUES ('sam', '§');
!ftp.connect('ftp.example.org', 'sam', '§')
!ok here it is: §
""".strip().split("\n")
_WORDS = re.findall(
    r"\w+", "autumn bakery candle dolphin engine forest guitar harvest island jumping kettle lemon painted sailing"
)
_SYMBOLS = "!@#$%^&*()-_=+[]{};:,.?/"


def _characters(alphabet: str, shortest: int, longest: int) -> Callable[[random.Random], str]:
    return lambda rng: "".join(rng.choices(alphabet, k=rng.randint(shortest, longest)))


STYLES: dict[str, Callable[[random.Random], str]] = {
    "letters and digits": _characters(string.ascii_letters + string.digits, 12, 32),
    "hexadecimal": _characters("0123456789abcdef", 24, 64),
    "with symbols": _characters(string.ascii_letters + string.digits + _SYMBOLS, 12, 24),
    "words and a number": lambda rng: rng.choice(".-_!@").join(rng.sample(_WORDS, 2)).title() + str(rng.randint(1, 99)),
    "plain words": lambda rng: rng.choice(["", "-"]).join(rng.sample(_WORDS, rng.randint(2, 3))),
}


def is_missed(secret: str, text: str) -> bool:
    redacted = redact(text)
    return any(secret[start : start + 6] in redacted for start in range(len(secret) - 5))


def passwords(rng: random.Random, show: bool) -> None:
    tried, missed, where = Counter[str](), Counter[str](), Counter[str]()
    for place in PLACES:
        for style, make in STYLES.items():
            group = "no telling name" if place.startswith("!") else style
            for secret in (make(rng) for _ in range(20)):
                tried[group] += 1
                if is_missed(secret, place.lstrip("!").replace(r"\n", "\n").replace("§", secret)):
                    missed[group] += 1
                    where[f"{place}  ({style})"] += 1
    for group, count in tried.items():
        print(f"{group:20} missed {missed[group]:4} of {count} ({missed[group] / count:.1%})")
    if show:
        print(*(f"{count:4} {place}" for place, count in where.items()), sep="\n")


def _example(parts: _parser.SubPattern, rng: random.Random) -> str:
    """A string that the parsed pattern matches."""
    text = ""
    for operation, argument in parts:
        match operation.name:
            case "LITERAL":
                text += chr(argument)
            case "IN" | "ANY" | "NOT_LITERAL":
                pattern = re._compiler.compile(_parser.SubPattern(parts.state, [(operation, argument)]))
                text += rng.choice([one for one in string.printable[:95] if pattern.match(one)])
            case "BRANCH":
                text += _example(rng.choice(argument[1]), rng)
            case "SUBPATTERN":
                text += _example(argument[3], rng)
            case "MAX_REPEAT" | "MIN_REPEAT":
                fewest, most, repeated = argument
                text += "".join(_example(repeated, rng) for _ in range(rng.randint(fewest, min(most, fewest + 12))))
    return text


def keys(path: Path, rng: random.Random, show: bool) -> None:
    missed, tried = Counter[str](), 0
    for rule in tomllib.loads(path.read_text("utf-8"))["rules"]:
        pattern = rule.get("regex", "").replace("(?i)", "").replace("[[:alnum:]]", "[A-Za-z0-9]").replace(r"\z", "$")
        is_public = re.search(r"-(?:id|url|host|domain|public-key|project-api-key)\b", rule["id"])
        if (
            is_public
            or not re.match(r"(?:\\b)?\(*(?:\?:)?\w", pattern)
            or re.search(r"\(\?:=\||\\[sn]\W*\{|\.[*{|]", pattern)
        ):
            continue
        tried += 1
        for _ in range(20):
            text = _example(_parser.parse(pattern), rng)
            missed[rule["id"]] += is_missed(text.rstrip("\\nr'\"`; ")[-18:], f"try {text} now")
    print(f"{'keys by shape':20} missed {missed.total():4} of {20 * tried} ({missed.total() / 20 / tried:.1%})")
    print(f"{tried} patterns, of which {sum(count > 10 for count in missed.values())} are mostly missed")
    if show:
        print(*(f"{count:4} {name}" for name, count in missed.items() if count), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rules", nargs="?", type=Path)
    parser.add_argument("--show", action="store_true", help="list where the misses are")
    options, rng = parser.parse_args(), random.Random(0)
    passwords(rng, options.show)
    if options.rules:
        keys(options.rules, rng, options.show)


if __name__ == "__main__":
    main()
