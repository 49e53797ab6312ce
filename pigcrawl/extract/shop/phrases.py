"""Patterns for what shops say, in the most common languages. They match lower-case text."""

import re

BUY = re.compile(
    r"add(?: \w+)? to (?:\w+ ){0,2}(?:cart|bag|basket|trolley|order)|buy (?:it )?now|^(?:buy|purchase|pre-?order)$"
    r"|order now|in den (?:warenkorb|einkaufs)|kaufen$|jetzt bestellen|au panier|^acheter|(?:al|nel) carrello|^acquista"
    r"|^compra|a(?:ñadir|gregar) a(?:l| la| mi) (?:carr|cesta|bols)|adicionar (?:ao|à) (?:carrinho|cesto|sacola)"
    r"|in (?:mijn |de |het )?winkel(?:wagen|mand)|do koszyka|^kup(?: teraz|i|ite)?$|do košík|koupit|kúpiť|kosárba"
    r"|[uv] (?:košaric|korpu)|[îi]n co[șs]$|cumpără|lägg (?:till )?i |^köp|^kjøp|^køb|legg i handle|(?:læg i|til) kurv"
    r"|ostoskoriin|ostukorvi|į krepšelį|pievienot grozam|sepete ekle|satın al|στο καλάθι|в корзину|купить|купити|^купи"
    r"|[ву] кошик|до кошика|в количката|加入購物車|加入购物车|放入購物車|[即接上]購買|立即购买|カートに(?:入れる|追加)"
    r"|購入する|장바구니 ?담기|구매하기|바로 ?구매|[أإ]ضا?فة? (?:إلى |الى |ل)\w*(?:سلة|حقيبة|عربة)|הוס\w+ לסל|vào giỏ"
    r"|mua ngay|ke keranjang|beli sekarang|place bid|ใส่ตะกร้า|افزودن به سبد"
)
CART = re.compile(
    r"(?:(?:your|my|shopping|ihr|dein|mon|votre|tu|mi) ){0,2}(?:cart|basket|bag|checkout|wish ?list|warenkorb|kasse"
    r"|panier|carrello|carrito|cesta|carrinho|winkelwagen|koszyk|košík|varukorg|корзина|購物車|购物车|カート"
    r"|장바구니)\W*\d*\W*"
)
SEARCH = re.compile(
    r"search results?\b|\d* ?results? for\b|suchergebnis|résultats? de (?:la )?recherche|resultados de (?:la )?b[úu]s"
    r"|risultati (?:della|di) ricerca|zoekresultaten|wyniki wyszukiwania|результаты поиска|検索結果|搜[索尋][结結]果"
)
# The order matters: "not available" contains "available".
_STOCK = {
    "OutOfStock": re.compile(
        r"out of stock|sold out|unavailable|(?:not|no longer) (?:available|in stock)|ausverkauft|vergriffen"
        r"|nicht (?:mehr )?(?:verfügbar|lieferbar|vorrätig|auf lager)|rupture de stock|épuisé|indispon[ií]|esaurito"
        r"|(?:non?|plus|não) dispon[ií]|agotado|sin (?:stock|existencias)|esgotado|uitverkocht"
        r"|niet (?:op voorraad|lever)|niedostępny|brak w magazynie|vyprodáno|vypredané|není skladem|ni na zalogi"
        r"|nincs (?:raktáron|készleten)|stoc epuizat|slut i lager|slutsåld|udsolgt|utsolgt|(?:ikke på|ej i) lager"
        r"|loppuunmyyty|stokta yok|tükendi|εξαντλ|нет в наличии|немає в наявності|изчерпан|[缺无無][貨货]|售完|售罄"
        r"|在庫切れ|在庫なし|売り切れ|품절|غير متوفر|hết hàng"
    ),
    "PreOrder": re.compile(r"pre-?order|vorbestell|précommande|preordin|preventa|przedsprzedaż|предзаказ|預購|预售"),
    "BackOrder": re.compile(r"back-?order|lieferrückstand|под заказ"),
    "InStock": re.compile(
        r"in stock|^available\b|auf lager|lieferbar|vorrätig|verfügbar|en stock|^dispon[ií]|hay existencias|em estoque"
        r"|op voorraad|^dostępny|w magazynie|skladem|skladom|na sklade|na zalogi|na stanju|raktáron|készleten"
        r"|[iî]n stoc|\b(?:i|på) lager|varastossa|stokta|διαθέσιμο|в наличии|в наявності|наличен|有[現现]?[貨货]"
        r"|在庫あり|متوفر|còn hàng"
    ),
}
SKU_LABEL = (
    r"sku|(?:item|product|article|art|stock|part|catalog(?:ue)?|cat)\.?[ -]?(?:code|number|no|nr|id|#)|art\."
    r"|(?:artikel|bestell|produkt|vare)-?(?:nummer|nr)|r[eé]f(?:[eé]rence|erencia|erência|\b)|riferimento|ugs"
    r"|c[oó]d(?:e|ice|igo)?\.?(?: d[eo]l?)? (?:produit|produs|produc?to|prodotto|art[ií]c\w+)"
    r"|(?<=\n)(?:c[oó]d(?:e|ice|igo|\.)|k[oó]d)|k[oó]d produktu|nr katalogowy|šifra|cikkszám|tuotenumero|tootekood"
    r"|ürün kodu|κωδικός|артикул|код товар[ау]|商品[編编][號号]|商品番号|商品コード|品番|[貨货][號号]"
    r"|상품 ?(?:코드|번호)"
)
BRAND_LABEL = (
    r"brand|manufacturer|marke|hersteller|marque|fabricant|marca|fabricante|produttore|merk|marka|márka|producent"
    r"|výrobc[ea]|značka|proizvajalec|proizvođač|gyártó|varumärke|mærke|merke|бренд|производитель|виробник|品牌"
    r"|ブランド|メーカー|브랜드|제조사"
)
PRICE_LABEL = re.compile(
    r"(?:price|preis|prix|precio|prezzo|preço|prijs|pris|cena|cijena|hinta?|preț|pret|\bár|fiyat|цена|ціна|τιμή"
    r"|[價价]格?|판매가|가격|السعر|giá|harga|\bnow|\bonly|\bjetzt|\bnur|\bpor)(?:[^\d:]{0,14}:)?\W{0,3}$"
)
#: Words before a former or a recommended price.
FORMER = re.compile(
    r"(?:\b(?:was|rrp|msrp|uvp|statt|vorher|bisher|avant|au lieu de|antes|anziché|adviesprijs|było|было|før|originally"
    r"|compare at|(?:old|previous) price|(?:precio|preço) anterior|prix conseillé|stara cena|старая цена"
    r"|preisempf\w*|prezzo consigliato|recommended (?:retail )?price)"
    r"|原[價价]|建議售價|市[場场]?[價价])\W{0,4}$"
)
#: Words before the regular price, which applies unless there is a sale.
REGULAR = re.compile(
    r"(?:\b(?:m\.?r\.?p|pvp|listino|^de|(?:list|regular|retail|original|normal) price|běžná cena|cena regularna"
    r"|(?:precio|preço|prix) (?:normal|regular|habitu[ae]l|public)|normal(?:er )?preis)|定[價价価]|정가"
    r"|소비자가)\W{0,4}$"
)
#: Words before an amount that is not a product's price.
NOT_A_PRICE_BEFORE = re.compile(
    r"(?:\b(?:sav(?:e|ings?)|shipping|delivery|postage|orders?|over|above|under|up to|spend|subtotal|coupon|voucher"
    r"|deposit|fee|payments? of|instal+ments?|warranty|spar(?:en|e|st)|ersparnis|versand\w*|lieferung|pfand|livraison"
    r"|[ée]conom\w+|dont|[ée]co-?part\w*|ahorr\w+|env[ií]o|cuotas?|frete|parcelas?|risparmi\w*|spedizione|consegna"
    r"|bespaar|verzend\w+|dostawa|oszczędzasz|raty?|doprava|ušetříte|frakt|доставка|экономия|скидка|кредит)\b"
    r"|[運运][費费]|送料|배송비|每期|[滿满省]|折抵|現折)[^\d\n]{0,16}$|\d ?[x×](?: de| of)?\W{0,2}$|(?:^|[(\s])[-−+]$"
    r"|^[-−+] $"
)
NOT_A_PRICE_AFTER = re.compile(
    r"\W{0,2}(?:(?:/|per |pro |par |por |a |al |im )\s?(?:\d+ ?)?(?:mo|month|monat|mois|m[eê]s|mese|week|мес)\b"
    r"|(?:off|shipping|delivery|postage|discount|cash ?back|or more|monthly|mtl|rabatt|versand(?:kosten)?|gespart"
    r"|de (?:réduction|remise|descuento|desconto)|d'achat|di sconto|korting)\b|以上|이상|적립|할인)"
)
PER_UNIT = re.compile(r"\W{0,2}(?:/|per |pro |je |par |le |por |al )\s?(?:\d+ ?)?(?:k?g|m?l|oz|fl|lb|lit|kilo|count)")
_TAXES = "vat|tax|gst|mwst|ust|iva|btw|dph|ddv|pdv|ндс|moms"
WITHOUT_TAX = re.compile(
    r"\b(?:ex|excl?|excluding|exkl|zzgl|ohne|without|sin|sem|bez|brez|без|hors)\.? ?(?:\d+ ?% )?"
    rf"(?:{_TAXES})|\bht\b|\bnetto\b|\+ ?(?:vat|iva)|iva escl|税抜|未稅"
)
#: Any mention of tax, included or not.
TAX = re.compile(rf"{WITHOUT_TAX.pattern}|\b(?:{_TAXES}|ttc|brutto)\b|税込|含稅")


def stock(words: str) -> str:
    """The schema.org availability that `words` state; empty if they state none."""
    said = words[:200].lower()
    return next((word for word, pattern in _STOCK.items() if pattern.search(said)), "")
