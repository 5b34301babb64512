"""A password goes from every ordinary place, whatever it looks like."""

import random
import string

import pytest

from dreaming.redaction import redact

# § stands for the password.
QUOTED = [
    '{"name": "DB_PASSWORD", "value": "§"}',
    '{\n  "name": "DB_PASSWORD",\n  "type": "PLAINTEXT",\n  "value": "§"\n}',
    '"{\\"name\\":\\"DB_PASSWORD\\",\\"value\\":\\"§\\"}"',
    '{"ParameterKey": "DBPassword", "ParameterValue": "§"}',
    'env {\n  name  = "SMTP_PASSWORD"\n  value = "§"\n}',
    'variable "db_password" {\n  type = string\n  default = "§"\n}',
    '<add key="SmtpPassword" value="§" />',
    "const password = process.env.DB_PASSWORD || '§';",
    'const secret = process.env["SESSION_SECRET"] ?? "§"',
    'os.environ.get("DB_PASSWORD", "§")',
    "os.getenv('DB_PASSWORD') or '§'",
    "env('DB_PASSWORD', default='§')",
    'ENV.fetch("DB_PASSWORD") { "§" }',
    'env::var("DB_PASSWORD").unwrap_or("§".into())',
    "{{ db_password | default('§') }}",
    "define('DB_PASSWORD', '§');",
    "$db['password'] = '§';",
    'const DB_PASSWORD: &str = "§";',
    'var password string = "§"',
    '#define WIFI_PASSWORD "§"',
    'source.setPassword("§");',
    'await page.getByLabel("Password").fill("§")',
    'await page.fill("#password", "§")',
    "auth: { user: 'mailer', pass: '§' }",
    'requests.get(url, auth=("sam", "§"))',
    'smtp.login("sam@example.org", "§")',
    'DriverManager.getConnection(url, "app", "§");',
    "ALTER ROLE app WITH ENCRYPTED PASSWORD '§';",
    "create user app with password '§';",
    "CREATE USER 'app'@'%' IDENTIFIED WITH caching_sha2_password BY '§';",
    "CREATE LOGIN app WITH PASSWORD = N'§';",
    "sqlcmd -S db -U sa -P '§' -Q 'select 1'",
    "echo '§' | sudo -S apt update",
    "printf '%s\\n' '§' | sudo -S true",
    "sudo -S systemctl restart app <<< '§'",
    "echo 'deploy:§' | sudo chpasswd",
    "echo '§' | docker login -u ci --password-stdin",
    "curl -u 'deploy:§' https://example.org",
    "mysql -h db -u root -p'§' shop",
    "mongodump -u backup -p '§'",
    "ldapsearch -D cn=admin -w '§' -b dc=example",
    "htpasswd -bc .htpasswd sam '§'",
    "rabbitmqctl add_user app '§'",
    "smbclient //nas/share -U 'sam%§'",
    "keytool -list -storepass '§' -keystore app.jks",
    "openssl pkcs12 -export -passout pass:'§'",
    "gh secret set DB_PASSWORD --body '§'",
    "aws ssm put-parameter --name /shop/db/password --type SecureString --value '§'",
    "keyPassword '§'",
    "cy.get('input[type=password]').type('§')",
    "ConvertTo-SecureString '§' -AsPlainText -Force",
    "$env:PGPASSWORD = '§'",
    'network={\n  ssid="office"\n  psk="§"\n}',
]
BARE = [
    "DB_PASSWORD=§\nDB_HOST=db",
    "DB_PW=§",
    "export SMTP_PASS=§ && make mail",
    "AIRTABLE_PAT=§",
    "JWT_SECRET=§",
    "docker run -e 'MYSQL_PWD=§' mysql",
    "    environment:\n      - POSTGRES_PASSWORD=§\n",
    "    environment:\n      POSTGRES_PASSWORD: §\n",
    "db:\n  password: §\n  port: 5432",
    "[client]\npassword = §\nuser = app",
    "spring.datasource.password=§\n",
    "java -Ddb.password=§ -jar app.jar",
    "POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-§}",
    ': "${DB_PASSWORD:=§}"',
    "password: ${DB_PASSWORD:§}",
    "- name: DB_PASSWORD\n  value: §\n",
    "Server=db;User Id=sa;Password=§;Encrypt=true",
    "app:§@tcp(db:3306)/shop",
    "postgres://app:§@db:5432/shop",
    "jdbc:oracle:thin:scott/§@db:1521:orcl",
    "db.internal:5432:shop:app:§\n",
    "*:*:*:postgres:§",
    "machine example.org login sam password §",
    "requirepass §\n",
    "ENV DB_PASSWORD §",
    "deploy --password § --force",
    "aws configure set aws_secret_access_key §",
    "my password is §",
    "We set the admin password to §.",
    "curl -H 'X-Auth-Token: §' localhost",
    "The wifi password is § but it changes monthly.",
]
CHOSEN = [
    "Winter.Harbour24",
    "mountainclimbing",
    "Tr0ub4dor&3",
    "P@ssw0rd!x",
    "$unny.Day5",
    "blue-otter-rides",
    "Größe2024",
]


def survives(secret, text):
    return any(secret[start : start + 4] in text for start in range(len(secret) - 3))


def with_symbols(count):
    rng = random.Random(1)
    alphabet = string.ascii_letters + string.digits + "!@#$%^&*()-_=+[]{};:,.<>?/|~"
    return ["".join(rng.choices(alphabet, k=rng.randint(12, 24))) for _ in range(count)]


@pytest.mark.parametrize("place", QUOTED + BARE)
def test_a_chosen_password_goes_and_the_rest_stays(place):
    before, after = place.split("§")
    for secret in CHOSEN:
        redacted = redact(before + secret + after)
        assert redacted.startswith(before + "[REDACTED:"), secret
        assert redacted[len(before) :].partition("]")[2] == after, secret


@pytest.mark.parametrize("place", ["DB_PASSWORD=§\n", 'password = "§"', "db:\n  password: §\n", "sqlcmd -P '§'"])
def test_a_generated_password_with_symbols_goes(place):
    assert [secret for secret in with_symbols(300) if survives(secret, redact(place.replace("§", secret)))] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("my password is correct horse battery staple", "my password is §"),
        ("My password is purple monkey dishwasher, so log in.", "My password is §, so log in."),
        ("our admin password is Rain in Spain 42 and it works", "our admin password is § and it works"),
        ("The passphrase is amber lantern river.", "The passphrase is §."),
        ("GPG_PASSPHRASE=amber lantern river\nA=1", "GPG_PASSPHRASE=§\nA=1"),
        ("PGPASSWORD=lantern make test", "PGPASSWORD=§ make test"),
        ("use Otter#2231 as the password", "use § as the password"),
        ("login: admin / Otter#2231", "login: admin / §"),
        ("DB_PASSWORD_ADMIN=Otter#2231", "DB_PASSWORD_ADMIN=§"),
        ('["DB_PASSWORD=lantern","DB_HOST=db"]', '["DB_PASSWORD=§","DB_HOST=db"]'),
        ("user,password\nsam,Otter#2231\nkim,lantern88", "user,password\nsam,§\nkim,§"),
        ("| User | Password |\n|---|---|\n| sam | Otter#2231 |", "| User | Password |\n|---|---|\n| sam | § |"),
    ],
)
def test_a_password_ends_where_its_clause_line_or_cell_does(text, expected):
    assert redact(text) == expected.replace("§", "[REDACTED:password]")


@pytest.mark.parametrize(
    "text",
    [
        "DB_PASSWORD=$(cat /run/secrets/db)",
        "DB_PASSWORD=${VAULT_DB_PASSWORD}",
        "DB_PASSWORD=<your password>",
        "DB_PASSWORD=\nDB_HOST=database",
        'DB_PASSWORD="" make test',
        "DB_PASSWORD_FILE=/run/secrets/db2",
        "PASSWORD_MIN_LENGTH=12",
        "${DB_PASSWORD:?set it first} ${DB_PASSWORD:-} ${DB_PASSWORD:-$FALLBACK}",
        "password = process.env.DB_PASSWORD || ''",
        "password: config.db.password",
        "self.password = password",
        "password = hash_password(raw)",
        '{"name": "DB_PASSWORD", "valueFrom": "arn:aws:ssm:eu-west-1:1:parameter/db"}',
        '["username", "password", "email"]',
        'require("password", "email")',
        'getpass("Enter it again: ")',
        'echo "$PASSWORD" | sudo -S true',
        "echo done | sudo tee log",
        "sqlcmd -S db -P $SA_PASSWORD",
        "mysql -u root -p shop",
        "docker run -p 27017:27017 mongo",
        "main.go:432:12:undefined:name",
        '<label for="password">Passwort</label> <b class="author">${name(turn)}</b>',
        "my password is not working",
        "my password is stored in the keychain",
        "The password is too short for this server.",
        "failed to read password: permission denied",
        "password: The password of the user.",
        "CACHE_KEY=3f2a9c1d5e7b8a6f4c3d2e1f0a9b8c7d6e5f4a3b",
        "GOPATH=/home/sam/go COMPAT=python311",
    ],
)
def test_what_only_says_where_a_password_is_survives(text):
    assert redact(text) == text
