"""What the name of a variable, key, flag or header says about its value."""

from functools import lru_cache
from typing import Literal

from viewer.redact.looks import word_set, words

# password: anything may be one.         token: anything but plain words.     key: a random value.
# maybe: random, and not a hash or id.   pin: digits.                         query: random, and in a URL.
Sense = Literal["password", "token", "key", "maybe", "pin", "query", "authorization", "cookie"]

# Rare words are cues wherever they stand; common ones only where a name can end.
_RARE = "passw passphrase passcode secret apikey api_key authorization cookie mnemonic requirepass masterauth"
_COMMON = "token key pass pwd pw psk auth credential credentials creds salt jwt _pat sessid jsessionid cvv cvc pin otp"
CUES = (
    *_RARE.split(),
    *(word + ending for word in _COMMON.split() for ending in ("=", '"', "\\")),
    *(word + ending for word in _COMMON.split()[2:] for ending in (" =", "  ")),
    *("token ", "key ", "bindpw ", "rootpw ", "_pass ", "_pwd ", "_auth ", "pin is ", "pass is ", "^pw "),
    *("token0", "token_0", "key_0", "_token_", "access_key_", "private_key_", "_pass_", "key_data"),
    *("sig=", "signature=", "&code=", "&session=", "&sid=", "connect.sid="),
    *("token. ", "key. ", "token.\\", "key.\\", "psk ", "keystring", "&appid="),
    *("_signing=", "_sk=", "_session=", "op_session_", "hmac=", "_seed=", "_license="),
    *("keymaterial", "senha=", 'senha"', "senha ="),
    *("contraseña", "contrase\\", "seed phrase", "seed_phrase", "recovery phrase", "recovery_code"),
)

_SENSES: dict[Sense, frozenset[bytes]] = {
    "password": word_set(
        "password passwd passphrase passcode passwort senha secret mnemonic requirepass masterauth bindpw rootpw psk"
    ),
    "token": word_set("token apikey jwt jsessionid phpsessid pass pwd pw"),
    "key": word_set("key auth credential credentials creds salt pepper pat secrets passwords apikeys"),
    "maybe": word_set("keys tokens"),
    "pin": word_set("pin cvv cvc otp"),
    "query": word_set("sig signature code session sid appid"),
    "authorization": word_set("authorization"),
    "cookie": word_set("cookie cookies"),
}
_SENSE_OF_WORD = {word: sense for sense, group in _SENSES.items() for word in group}
_PHRASES: dict[bytes, Sense] = {
    b"seedphrase": "password",
    b"recoveryphrase": "password",
    b"recoverycode": "token",
    b"recoverycodes": "token",
    b"backupcodes": "token",
    b"connectsid": "token",
    b"cardnumber": "maybe",
    b"keytoken": "maybe",  # .NET's PublicKeyToken
    b"keymaterial": "password",
    b"keystring": "key",
    b"secretkey": "password",
}
_JOINED_ENDINGS = (b"password", b"passwd", b"secret", b"token", b"key", b"pass", b"pwd")  # PGPASSWORD, authtoken

_LOGINS = word_set("db database smtp mail email admin root user mysql pg redis ftp ssh proxy auth store key login ldap")
_SECRET_KEYS = word_set(
    """api access private priv secret signing encryption master auth license licence account subscription app client
    shared hmac jwt aes admin service deploy consumer application preshared"""
)
_NOT_SECRET_WHEN_AFTER = word_set(
    "public pub publishable existing pull tls forgot max min num has is use show hide no by"
)
_ALSO_NOT_WHEN_AFTER = {
    b"key": word_set(
        """idempotency idempotence idempotent cache foreign sort partition row object dedup dedupe routing lookup hash
        host repo page next continuation pagination sync request lock input output mask site recv mon tur hot s"""
    ),
    b"token": word_set(
        """idempotency idempotence idempotent page next continuation pagination sync resume cancellation eos bos pad unk
        sep cls mask tik request lock forward backward output sort row"""
    ),
    b"pass": word_set("com forward backward next sort mask s"),
}
_SAME_WHEN_FOLLOWED_BY = word_set(
    """value val base b data hex raw plain plaintext text str string old new prod production dev development staging
    test local live confirm confirmation again primary secondary ro rw admin root hash header v"""
)
_NOT_SECRET_WHEN_FOLLOWED_BY = word_set(
    """id ids name names file path dir url uri type kind arn ref env var length len count size limit usage version
    field label prefix format policy endpoint ttl at expiry expires fingerprint sha digest error"""
)
_KEYS_IN_VARIABLES = word_set("sk signing session hmac seed license licence")  # as the last word of an upper-case name
_PUBLIC = _NOT_SECRET_WHEN_FOLLOWED_BY | word_set(
    """public pub publishable anon uid uuid guid hash checksum commit revision release build etag host hostname user
    username account tenant project org client app bucket region image model tag sid address cache site"""
)


def is_public(name: bytes) -> bool:
    """Whether a random value under this name is an id, a hash or the like, even in a file of secrets."""
    return not _PUBLIC.isdisjoint(words(name))


@lru_cache(maxsize=4096)
def sense_of(name: bytes) -> Sense | None:
    if name in (b"PWD", b"OLDPWD", b"PASS"):  # the working folder, and a test's verdict
        return "key"
    parts = [word for word in words(name.replace("ñ".encode(), b"n")) if not word.isdigit()]
    if name.startswith((b"OP_SESSION_", b"_gitlab_session")) or (
        name.isupper() and not _KEYS_IN_VARIABLES.isdisjoint(parts[-1:])
    ):
        return "key"
    if name.lower() in (b"secret_id", b"vault_secret_id"):  # Vault's is a secret, where others' name one
        return "key"
    followed = False
    while parts:
        if sense := _sense_of_ending(parts):
            if sense in ("key", "maybe") and name.isupper():
                sense = "key"
            if not followed:
                return sense
            return "key" if sense in ("password", "token") else None
        last = parts.pop()
        if last in _NOT_SECRET_WHEN_FOLLOWED_BY:
            return None
        followed = followed or last not in _SAME_WHEN_FOLLOWED_BY
    return None


def _sense_of_ending(parts: list[bytes]) -> Sense | None:
    if phrase := _PHRASES.get(b"".join(parts[-2:])):
        return phrase
    before, word = parts[-2] if len(parts) > 1 else b"", parts[-1]
    if word not in _SENSE_OF_WORD:
        if not (ending := next((ending for ending in _JOINED_ENDINGS if word.endswith(ending)), None)):
            return "password" if word == b"contrasena" else None
        before, word = word.removesuffix(ending), ending
    if before in _NOT_SECRET_WHEN_AFTER or before in _ALSO_NOT_WHEN_AFTER.get(
        word.removesuffix(b"s") if word != b"pass" else word, ()
    ):
        return None
    if word == b"key" and before == b"signing" and len(parts) == 2 and parts[0] == b"user":  # git's names a public key
        return None
    if word == b"key" and before in (b"wireless", b"wifi", b"wpa"):
        return "password"
    if word == b"key":
        return "token" if before in _SECRET_KEYS else "maybe" if before in (b"", b"primary") else "key"
    if word == b"tokens" and before and before not in _SECRET_KEYS:  # a count, like `input_tokens`
        return None
    if word == b"signature" and before in (b"amz", b"goog", b"oauth"):
        return "key"
    if word in (b"pass", b"pwd", b"pw", b"credential") and before in _LOGINS:
        return "password"
    return _SENSE_OF_WORD[word]
