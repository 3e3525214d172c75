slug: refcoco
publisher: kazemzadeh-et-al
name: RefCOCO
