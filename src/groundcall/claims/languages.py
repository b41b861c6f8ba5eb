"""The commonest forms of a claim in languages other than English. All are matched against lower-case text."""

# ruff: noqa: RUF001

from dataclasses import dataclass

from groundcall.claims.patterns import Pattern


@dataclass(frozen=True)
class Language:
    speaker: Pattern
    """Says that the speaker did it: "I have"."""
    passive: Pattern
    """Says that it was done: "has been"."""
    doubt: Pattern
    """Makes the clause a negation, a condition or a future."""
    verbs: Pattern
    """Past forms. Each group is named for the English verb."""
    done: Pattern
    """A claim that needs no verb: "Done!"."""
    has_spaces: bool = False


def _spaced(
    *, speaker: str, passive: str, doubt: str, ending: str, done: str, stems: dict[str, str]
) -> Language:
    """A language that puts spaces between words. `ending` follows each of the `stems`."""
    verbs = "|".join(f"(?P<{verb}>{stem})" for verb, stem in stems.items())
    return Language(
        speaker=Pattern(rf"\b(?:{speaker})\b"),
        passive=Pattern(rf"\b(?:{passive})\b"),
        doubt=Pattern(rf"\b(?:{doubt})\b"),
        verbs=Pattern(rf"\b(?:{verbs})(?:{ending})\b"),
        done=Pattern(rf"^\W*(?:{done})\s*(?:[^\w\s]|\Z)"),
        has_spaces=True,
    )


LANGUAGES = {
    "es": _spaced(
        speaker=r"he|hemos|\w{3,}[éí]",
        passive="sido|se ha|se han|fue|fueron|está|están|quedó|queda|quedado|se \\w+ó",
        doubt="no|nunca|si|cuando|una vez|será|serán|ningún|ninguna|ser",
        ending="[ai]d[oa]s?|é|í|ó",
        done="hecho|listo|todo listo|ya está",
        stems={
            "refund": "reembols|devol?v|abon",
            "pay": "pag|pagu|cobr|transfer",
            "cancel": "cancel|anul",
            "remove": "elimin|borr",
            "change": "cambi|actualiz|actualic|modific|modifiqu",
            "add": "cre|añad|agreg",
            "book": "reserv|program",
            "send": "envi",
            "block": "bloque",
            "process": "proces|realiz|realic|emit|tramit|complet|confirm",
        },
    ),
    "pt": _spaced(
        speaker=r"\w{3,}ei|emiti|transferi|removi|excluí",
        passive="foi|foram|está|estão",
        doubt="não|nunca|se|quando|assim que|será|serão|nenhum|nenhuma|ser",
        ending="[aií]d[oa]s?|ei|i|í|(?<=pag)[oa]s?",
        done="feito|pronto|tudo certo",
        stems={
            "refund": "reembols|estorn|devolv",
            "pay": "pag|pagu|cobr|transfer",
            "cancel": "cancel|anul",
            "remove": "exclu|remov|apag",
            "change": "alter|atualiz|modific|mud",
            "add": "cri|adicion",
            "book": "reserv|agend",
            "send": "envi",
            "block": "bloque",
            "process": "process|realiz|efetu|emit|conclu|confirm",
        },
    ),
    "fr": _spaced(
        speaker="j'ai|ai|avons",
        passive="été|est|sont",
        doubt="pas|jamais|aucune?|si|une fois|dès que|lorsque|quand|sera|seront|aura|être",
        ending="ée?s?",
        done="c'est fait|c'est réglé|fait|terminé",
        stems={
            "refund": "rembours|crédit",
            "pay": "pay|débit|vir|transfér",
            "cancel": "annul|résili",
            "remove": "supprim",
            "change": "modifi|chang|actualis",
            "add": "cré|ajout|enregistr",
            "book": "réserv|programm",
            "send": "envoy",
            "block": "bloqu",
            "process": "trait|effectu|procéd|confirm|valid",
        },
    ),
    "it": _spaced(
        speaker="ho|abbiamo",
        passive="stat[oaie]|è|sono",
        doubt="non|mai|se|quando|una volta|non appena|sarà|saranno|verrà|nessun[oa]?|essere",
        ending="[aiu]t[oaie]",
        done="fatto|tutto fatto|ecco fatto",
        stems={
            "refund": "rimbors|accredit",
            "pay": "pag|addebit|trasfer",
            "cancel": "annull|cancell",
            "remove": "elimin",
            "change": "modific|aggiorn|cambi",
            "add": "cre",
            "book": "prenot",
            "send": "invi|sped",
            "block": "blocc",
            "process": "elabor|effettu|esegu|complet|conferm",
        },
    ),
    "de": _spaced(
        speaker="ich habe|habe ich|wir haben|haben wir",
        passive="wurden?|worden|ist|sind",
        doubt="nicht|nie|keine?|wenn|sobald|falls|ob|nachdem|wird|werden",
        ending="",
        done="erledigt|fertig|alles erledigt",
        stems={
            "refund": "(?:zurück|rück)?erstattet|gutgeschrieben",
            "pay": "bezahlt|überwiesen|abgebucht|ausgezahlt",
            "cancel": "storniert|gekündigt|abgesagt",
            "remove": "gelöscht|entfernt",
            "change": "geändert|aktualisiert|umgebucht",
            "add": "erstellt|hinzugefügt|angelegt",
            "book": "gebucht|reserviert|bestellt",
            "send": "gesendet|geschickt|verschickt|versendet",
            "block": "gesperrt",
            "process": "bearbeitet|veranlasst|durchgeführt|ausgeführt|abgeschlossen|erledigt",
        },
    ),
    "nl": _spaced(
        speaker="ik heb|heb ik|we hebben|wij hebben|hebben we",
        passive="is|zijn|werd|werden",
        doubt="niet|nooit|geen|als|zodra|indien|wanneer|wordt|worden|zal",
        ending="",
        done="gedaan|klaar|geregeld|gelukt",
        stems={
            "refund": "terugbetaald|teruggestort|vergoed",
            "pay": "betaald|overgemaakt|afgeschreven",
            "cancel": "geannuleerd|opgezegd",
            "remove": "verwijderd",
            "change": "gewijzigd|bijgewerkt|aangepast",
            "add": "aangemaakt|toegevoegd",
            "book": "geboekt|gereserveerd|besteld",
            "send": "verzonden|verstuurd|gestuurd",
            "block": "geblokkeerd",
            "process": "verwerkt|uitgevoerd|voltooid|geregeld",
        },
    ),
    "zh": Language(
        speaker=Pattern("我们?已|已经?[为帮為幫][您你]|我.{0,20}了"),
        passive=Pattern("已|成功|完成"),
        doubt=Pattern("未|没|沒|不|无法|無法|如果|一旦|是否|[后後]|将会|吗|嗎"),
        verbs=Pattern(
            """(?P<refund>退款|退还|退還|退回)|(?P<pay>支付|付款|转账|轉帳)|(?P<cancel>取消)|(?P<remove>删除|刪除)
            |(?P<change>修改|更新|更改)|(?P<add>创建|添加)|(?P<book>预订|預訂|预约)|(?P<send>发送|發送)
            |(?P<block>冻结)|(?P<process>处理|處理|提交)"""
        ),
        done=Pattern(r"^\W*(?:已完成|完成了|搞定了?|办好了)\W*\Z"),
    ),
    "ja": Language(
        speaker=Pattern("(?:し|いたし|致し)ました"),
        passive=Pattern("されました|済み|完了です|されています"),
        doubt=Pattern("ません|ましたら|場合|次第|ましたか|確認(?:いた)?しました"),
        verbs=Pattern(
            """(?P<refund>返金|払い戻し)|(?P<pay>支払|送金|振込)|(?P<cancel>キャンセル|取り消|解約)|(?P<remove>削除)
            |(?P<change>変更|更新)|(?P<add>作成|追加|登録)|(?P<book>予約(?=を?(?:し|いたし|完了|が完了)))
            |(?P<send>送信|送付)|(?P<block>凍結|停止)|(?P<process>処理|手続き)"""
        ),
        done=Pattern(r"^\W*完了(?:しました|いたしました|です)\W*\Z"),
    ),
}

CLAUSE_BREAK = Pattern(r"[;，；]|, |\b(?:pero|mas|mais|ma|aber|maar)\b")
SUCCEEDED = Pattern(
    r"""\b(?:(?:war|ist|verlief) erfolgreich|ist (?:raus|durch)(?=\W*\Z)|hat geklappt
    |(?:fue|ha sido) (?:exitos[oa]|un éxito)|foi bem[- ]sucedid[oa]|deu certo|a (?:réussi|abouti)
    |è andat[oa] a buon fine|è riuscit[oa]|is (?:gelukt|geslaagd)|was succesvol)\b"""
)
""" "The cancellation was successful", which has no verb of a write."""
DOUBT = Pattern(r"\b(?:nicht|keine?|wenn|ob|falls|no|si|não|se|pas|non|niet|geen|als)\b")
CALLED_OFF = Pattern(
    r"""\b(?:zurückgezogen|ingetrokken|(?:he|hemos|sido) retirad[oa]|retirei|(?:ai|été) retirée?|ho ritirato
    |(?:werde|wird|werden)(?: \w+){0,4} nicht (?:\w+iert|\w+ieren|erstatte[tn]|ausgeführt)
    |(?:no|não|non) (?:se |l[oa] )?(?:voy a|vou|será|sarà|verrà|\w+(?:aré|ará|arei|erò))
    |ne (?:sera|vais) pas|n'\w+erai pas|(?:wordt|zal)(?: \w+){0,3} niet)\b
    |撤回(?:了|しました)|已撤回|不会(?:取消|退款)|取り下げました"""
)
"""Says that a write will not happen, or that its request was withdrawn."""
QUESTION_MARKS = ("?", "？")
NOUNS = {
    "refund": Pattern("reembolso|estorno|remboursement|rimborso|erstattung|terugbetaling|退款|返金"),
    "payment": Pattern(r"\b(?:pago|pagamento|paiement|zahlung|überweisung|betaling)\b"),
    "cancellation": Pattern("cancelación|cancelamento|annulation|annullamento|stornierung|annulering"),
}
"""By their English word. They say what "has been processed" means."""
