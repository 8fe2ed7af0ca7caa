"""The sentences of demonstrations and reports, in English and French."""

from __future__ import annotations

from kalgebra.validity.wording import UNICODE, Style, translated

_GAP = (" (largest gap {error})", " (écart maximal {error})")
_LEAST = (" (least eigenvalue {least})", " (plus petite valeur propre {least})")


def _ending(ending: tuple[str, str], english: str, french: str) -> tuple[str, str]:
    return english + ending[0], french + ending[1]


# fmt: off
SENTENCES = {
    # The claim of a step.
    "pd": _ending(_LEAST, "{K} has no negative eigenvalue", "{K} n'a pas de valeur propre négative"),
    "cpd": _ending(_LEAST, "cᵀ{K}c ≥ 0 whenever the coefficients sum to 0",
                   "cᵀ{K}c ≥ 0 dès que la somme des coefficients est nulle"),
    "cm": ("The derivatives of {f} alternate in sign, up to order {order}",
           "Les dérivées de {f} alternent en signe, jusqu'à l'ordre {order}"),
    "series": ("No coefficient of {f} is negative, up to degree {order}",
               "Aucun coefficient de {f} n'est négatif, jusqu'au degré {order}"),
    "asymmetric": _ending(_GAP, "{K} is symmetric", "{K} est symétrique"),
    "condition": ("{condition} on the sample (least margin {least})",
                  "{condition} sur l'échantillon (marge minimale {least})"),
    "unevaluable": ("Some numbers of this step have no floating-point value at these points",
                    "Certains nombres de cette étape n'ont pas de valeur en virgule flottante en ces points"),
    # Identities.
    "identity": _ending(_GAP, "{K} = {right}", "{K} = {right}"),
    "sum": _ending(_GAP, "{K} = {right}, so cᵀ{K}c is a sum of nonnegative terms",
                   "{K} = {right}, donc cᵀ{K}c est une somme de termes positifs ou nuls"),
    "scaling": _ending(_GAP, "{K} = {c}·{A}, so each eigenvalue is multiplied by {c}",
                       "{K} = {c}·{A}, donc chaque valeur propre est multipliée par {c}"),
    "schur": _ending(_GAP, "{K} = {right}, the product entry by entry", "{K} = {right}, le produit terme à terme"),
    "submatrix": _ending(
        _GAP, "{A} ∘ {B} sits inside the Kronecker product {A} ⊗ {B}, of size {size}, at rows and columns {kept}",
        "{A} ∘ {B} est extraite du produit de Kronecker {A} ⊗ {B}, de taille {size}, aux lignes et colonnes {kept}"),
    "kronecker": _ending(
        _GAP, "The eigenvalues of {A} ⊗ {B} are the products of those of {A} and {B}, so the least is {least}",
        "Les valeurs propres de {A} ⊗ {B} sont les produits de celles de {A} et de {B} ; la plus petite vaut {least}"),
    "partial sums pd": _ending(
        _LEAST, "The partial sums Sₘ = a₀ + a₁·{A} + a₂·{A} ∘ {A} + … of the series, up to degree m, are PD",
        "Les sommes partielles Sₘ = a₀ + a₁·{A} + a₂·{A} ∘ {A} + … de la série, jusqu'au degré m, sont DP"),
    "partial sums cpd": _ending(
        _LEAST, "The partial sums Sₘ = a₀ + a₁·{A} + a₂·{A} ∘ {A} + … of the series, up to degree m, are CPD",
        "Les sommes partielles Sₘ = a₀ + a₁·{A} + a₂·{A} ∘ {A} + … de la série, jusqu'au degré m, sont CDP"),
    "remainders": ("They rise to {K}: for m = {orders}, the remainder {K} − Sₘ is PD, with largest entry {gaps}",
                   "Elles croissent vers {K} : pour m = {orders}, le reste {K} − Sₘ est DP, de plus grand terme "
                   "{gaps}"),
    "centring": _ending(
        _LEAST, "Centred at z = {z}, C(x, y) = {A}(x, y) − {A}(x, z) − {A}(z, y) + {A}(z, z) is PD",
        "Centrée en z = {z}, C(x, y) = {A}(x, y) − {A}(x, z) − {A}(z, y) + {A}(z, z) est DP"),
    "schoenberg": _ending(
        _GAP,
        "{K} = exp({A}) = D·exp(C)·D, with exp taken entry by entry and D diagonal, so it is PD by the series",
        "{K} = exp({A}) = D·exp(C)·D, avec exp prise terme à terme et D diagonale : elle est DP par la série"),
    "mixture pd": ("{K} mixes the matrices exp(u·{A}) over u ≥ 0, and they are PD for u = {rates}",
                   "{K} est un mélange des matrices exp(u·{A}) pour u ≥ 0, et elles sont DP pour u = {rates}"),
    "mixture cpd": (
        "Up to a constant, {K} mixes {A} and the matrices exp(u·{A}) − 1; exp(u·{A}) is PD for u = {rates}",
        "À une constante près, {K} est un mélange de {A} et des matrices exp(u·{A}) − 1 ; exp(u·{A}) est DP pour "
        "u = {rates}"),
    "conditioning": _ending(
        _GAP, "{K} = {A} − {c}·vvᵀ/{A}(z, z), where v lists the {A}(x, z) for z = {z}",
        "{K} = {A} − {c}·vvᵀ/{A}(z, z), où v est le vecteur des {A}(x, z) pour z = {z}"),
    "shift": _ending(_GAP, "{K} = {start}g1ᵀ + 1gᵀ, and the terms in g vanish on coefficients that sum to 0",
                     "{K} = {start}g1ᵀ + 1gᵀ, et les termes en g s'annulent sur les coefficients de somme nulle"),
    "conformal": _ending(_GAP, "{K} = D·{A}·D with D = diag({diagonal}), so cᵀ{K}c = (Dc)ᵀ{A}(Dc)",
                         "{K} = D·{A}·D avec D = diag({diagonal}), donc cᵀ{K}c = (Dc)ᵀ{A}(Dc)"),
    "rank one": _ending(_GAP, "{K} = ggᵀ with g = ({vector}), so cᵀ{K}c = (cᵀg)²",
                        "{K} = ggᵀ avec g = ({vector}), donc cᵀ{K}c = (cᵀg)²"),
    "cosine": _ending(_GAP, "{K} = uuᵀ + vvᵀ with u = cos g and v = sin g",
                      "{K} = uuᵀ + vvᵀ avec u = cos g et v = sin g"),
    "inner product": _ending(_GAP, "{K} = XXᵀ, where the rows of X are the points, so cᵀ{K}c = ‖Xᵀc‖²",
                             "{K} = XXᵀ, où les lignes de X sont les points, donc cᵀ{K}c = ‖Xᵀc‖²"),
    "squared distance": _ending(
        _GAP, "{K} = 2XXᵀ − g1ᵀ − 1gᵀ with g = ‖x‖², so cᵀ{K}c = 2‖Xᵀc‖² when the coefficients sum to 0",
        "{K} = 2XXᵀ − g1ᵀ − 1gᵀ avec g = ‖x‖², donc cᵀ{K}c = 2‖Xᵀc‖² si la somme des coefficients est nulle"),
    "images": _ending(_GAP, "{K} at the points is {A} at their images", "{K} aux points vaut {A} en leurs images"),
    "coordinate sum": _ending(_GAP, "{K} is the sum of the matrices {A} of each coordinate",
                              "{K} est la somme des matrices {A} de chaque coordonnée"),
    "coordinate product": _ending(_GAP, "{K} is the product, entry by entry, of the matrices {A} of each coordinate",
                                  "{K} est le produit terme à terme des matrices {A} de chaque coordonnée"),
    "means": _ending(_GAP, "{K} = W·{A}·Wᵀ, with {A} taken on all {count} elements and W averaging over each set",
                     "{K} = W·{A}·Wᵀ, où {A} est prise sur les {count} éléments et W moyenne chaque ensemble"),
    "vectors": _ending(_GAP, "{K} = ΦΦᵀ: it holds the inner products of vectors in dimension {rank}",
                       "{K} = ΦΦᵀ : ce sont les produits scalaires de vecteurs en dimension {rank}"),
    "centred vectors": _ending(
        _GAP, "With its row and column means removed, {K} holds the inner products of vectors in dimension {rank}",
        "Lignes et colonnes centrées, {K} donne les produits scalaires de vecteurs en dimension {rank}"),
    # Demonstrations.
    "proof of": ("Proof that {claim}", "Preuve que {claim}"),
    "illustration": ("The numbers illustrate each step. It is the proof that covers all points.",
                     "Les nombres illustrent chaque étape. C'est la preuve qui vaut pour tous les points."),
    "evidence": ("Nothing is settled here: a sample with no negative eigenvalue proves nothing.",
                 "Rien n'est établi ici : un échantillon sans valeur propre négative ne prouve rien."),
    "points": ("Points: {points}", "Points : {points}"),
    "values": ("The numbers use {values}.", "Les calculs prennent {values}."),
    "pivots": ("The numbers use a few sample pivots.", "Les calculs prennent quelques pivots d'exemple."),
    "spectrum pd": ("eigenvalues", "valeurs propres"),
    "spectrum cpd": ("eigenvalues on Σc = 0", "valeurs propres sur Σc = 0"),
    "failed": ("FAILS", "ÉCHEC"),
    "see": ("See step {number} above.", "Voir l'étape {number} plus haut."),
    "more": ("… and {count} more", "… et {count} de plus"),
    # Refutations.
    "against pd": ("Counterexample to PD", "Contre-exemple à DP"),
    "against cpd": ("Counterexample to PD and CPD", "Contre-exemple à DP et à CDP"),
    "gram": ("Gram matrix K", "Matrice de Gram K"),
    "terms": ("Terms cᵢcⱼKᵢⱼ", "Termes cᵢcⱼKᵢⱼ"),
    "balance": ("The positive terms add up to {positive}, and the negative ones to {negative}.",
                "Les termes positifs ont pour somme {positive}, et les termes négatifs {negative}."),
    "hidden": ("Floating point cannot see this violation, so do not look for it in rounded numbers.",
               "La virgule flottante ne voit pas cette violation : inutile de la chercher dans des nombres arrondis."),
    "certified": ("The sign is certified in ball arithmetic.", "Le signe est certifié en arithmétique de boules."),
    "not symmetric": ("The kernel is not symmetric.", "Le noyau n'est pas symétrique."),
    # Reports.
    "title": ("Kernel report", "Rapport sur un noyau"),
    "titles": ("Kernel reports", "Rapport sur des noyaux"),
    "verdict pd": ("Positive definite", "Défini positif"),
    "verdict cpd": ("Conditionally positive definite", "Conditionnellement défini positif"),
    "verdict neither": ("Not a valid kernel", "Noyau non valide"),
    "verdict unknown": ("Undecided", "Non décidé"),
    "definitions": (
        "A symmetric kernel is positive definite (PD) if cᵀKc ≥ 0 for each of its Gram matrices K and all coefficients "
        "c. It is conditionally positive definite (CPD) if this holds whenever the coefficients sum to 0.",
        "Un noyau symétrique est défini positif (DP) si cᵀKc ≥ 0 pour chacune de ses matrices de Gram K et tous "
        "coefficients c. Il est conditionnellement défini positif (CDP) si c'est vrai dès que la somme des "
        "coefficients est nulle."),
    "proof pd": ("Proof that it is PD", "Preuve qu'il est DP"),
    "proof cpd": ("Proof that it is CPD", "Preuve qu'il est CDP"),
    "unfold": ("Open a step to see its theorem, its numbers and its premises.",
               "Ouvrez une étape pour voir son théorème, ses nombres et ses prémisses."),
    "numbers": ("On sample points", "Sur des points d'exemple"),
    "stuck": ("Where the proof stops", "Où la preuve s'arrête"),
    "feature map": ("Feature map", "Plongement explicite"),
    "map": ("On {domain}, {identity} with a map of dimension {dimension}.",
            "Sur {domain}, {identity} avec une application de dimension {dimension}."),
    "general": ("Its features are, for {indices} = 0, 1, 2, …:", "Ses composantes sont, pour {indices} = 0, 1, 2, … :"),
    "no map": ("No explicit feature map was found.", "Aucun plongement explicite n'a été trouvé."),
    "derivation": ("Derivation", "Construction (en anglais)"),
    "plots": ("Plots", "Figures"),
    "plot profile": ("The kernel against the distance", "Le noyau en fonction de la distance"),
    "plot witness": ("The points and their coefficients", "Les points et leurs coefficients"),
    "plot gram": ("Gram matrix of {count} sample points", "Matrice de Gram de {count} points d'exemple"),
    "plot witness gram": ("Gram matrix of the counterexample", "Matrice de Gram du contre-exemple"),
    "plot spectrum": ("Spectrum of that matrix", "Spectre de cette matrice"),
    "certificate": ("Certificate", "Certificat"),
    "replay": ("Save this text, and replay it with no search:", "Enregistrez ce texte, et rejouez-le sans recherche :"),
    "appendix": ("Validity of the kernel", "Validité du noyau"),
    "kernel": ("Let {kernel}, on {domain}.", "Soit {kernel}, sur {domain}."),
    "proposition": ("Proposition.", "Proposition."),
    "illustrated": ("Illustration.", "Illustration."),
    "sheet": ("Exercises on kernels", "Exercices sur les noyaux"),
    "task": ("For each kernel, decide whether it is PD, only CPD, or neither. Give a proof or a counterexample.",
             "Pour chaque noyau, dire s'il est DP, seulement CDP, ou ni l'un ni l'autre. Donner une preuve ou un "
             "contre-exemple."),
    "discuss": ("Discuss according to {names}.", "Discuter selon {names}."),
    "exercise": ("Exercise {number}", "Exercice {number}"),
    "solutions": ("Solutions", "Corrigé"),
}
# fmt: on


def say(key: str, language: str, style: Style = UNICODE, /, **written: str) -> str:
    """A sentence in a style, with fields that are already written in it."""
    return style.fill(translated(SENTENCES, key, language), **written)
