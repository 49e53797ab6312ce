"""Pressing "load more" and "next"."""

from pigcrawl.browser.behaviours.base import Pressing
from pigcrawl.browser.intents import Cause

_THINGS = r"(?: \S+){0,3}"


class More(Pressing):
    """The behaviour that presses what makes a list or a text longer."""

    name = "more"
    selector = "button, a, input[type=button], [role=button], div, span, li"
    outside = "header, [role=banner], [aria-haspopup], [class*=datepicker i]"
    repeats = True
    labels = (
        rf"(?:load|show|view|see|read|display|get)(?: \d+)? (?:more|all|older|earlier|previous|next|full){_THINGS}"
        rf"|(?:more|older|earlier){_THINGS}|continue reading|(?:show|view) details|expand(?: all)?"
        rf"|(?:mehr|weitere|ältere|alle){_THINGS}|weiterlesen"
        rf"|(?:voir|afficher|charger|lire|en savoir) (?:plus|tout|la suite|davantage){_THINGS}|plus(?: d.+)?"
        rf"|(?:ver|cargar|mostrar|leer|carregar|ler) (?:más|mais|todos?|tudo){_THINGS}|(?:más|mais){_THINGS}"
        rf"|(?:carica|mostra|vedi|leggi) (?:altr[oie]|di più|tutt[oie]){_THINGS}|altr[oie]{_THINGS}"
        rf"|(?:(?:toon|laad|lees|bekijk) )?meer{_THINGS}|(?:(?:pokaż|załaduj|zobacz|wczytaj) )?więcej{_THINGS}"
        rf"|(?:visa|ladda|vis|indlæs|last inn) (?:mer|mere|fler|flere){_THINGS}|(?:näytä|lataa) lisää{_THINGS}"
        rf"|(?:načíst|zobrazit) (?:další|více){_THINGS}|daha fazla{_THINGS}|(?:muat|tampilkan|lihat) lebih{_THINGS}"
        rf"|(?:(?:показать|загрузить|показати|завантажити) )?(?:ещ[её]|больше|ще|більше){_THINGS}"
        r"|(?:عرض |تحميل )?المزيد|xem thêm|(?:もっと|さらに).{0,6}|続きを.{0,4}"
        r"|(?:加载|加載|查看|显示|顯示)?更多|더\s?보기"
    )


class Next(More):
    """The behaviour that presses what replaces a list with its next page. In a form, "next" would send an answer."""

    name = "next"
    cause = Cause.GOING_ON
    outside = f"{More.outside}, form:not(:has(main, h1)), dialog, [role=dialog], [class*=checkout i], [class*=wizard i]"
    labels = (
        r"(?:go to )?next(?: page| results| \d+)?|weiter|nächste(?: seite)?|(?:page )?suivante?|(?:página )?siguiente"
        r"|próxim[oa](?: página)?|seguinte|avanti|(?:pagina )?successiv[oa]|volgende(?: pagina)?|następna|dalej"
        r"|nästa|næste|neste|seuraava|další|sonraki|далее|следующая|вперёд|далі|التالي|次へ|次のページ|下一[页頁]|다음|[›»>→]"
    )


class Numbers(Pressing):
    """The behaviour that presses the numbers of a pager, which may have no "next"."""

    name = "numbers"
    selector = ":is([class*=pagina i], [class*=pager i], [class*=paging i]) :is(a, button, li, span)"
    outside = Next.outside
    labels = r"\d{1,4}|(?:go to )?page"
    patience = 3
