# The sample club. Its people are made up, and the demo fills in what begins with a dollar sign.
clubs:
  - externalId: example
    name: Example Tennis Club
    timeZone: Europe/Berlin
    currency: EUR
    members:
      - {memberNumber: "101", name: Mo Example, email: manager@example.org, birthDate: 1968-05-17,
         password: "$password", role: manager}
      - {memberNumber: "102", name: Ada Example, email: ada@example.org, birthDate: 1990-12-10,
         password: "$password", favourites: ["103", "104"]}
      - {memberNumber: "103", name: Ben Example, email: ben@example.org, birthDate: 1987-03-22,
         password: "$password"}
      - {memberNumber: "104", name: Cleo Sample, email: cleo@example.org, birthDate: 1995-07-04,
         password: "$password"}
      - {memberNumber: "105", name: Dev Sample, email: dev@example.org, birthDate: 1982-09-30,
         password: "$password"}
      - {memberNumber: "106", name: Eva Muster, email: eva@example.org, birthDate: 1974-01-19,
         password: "$password"}
      - {memberNumber: "107", name: Finn Muster, email: finn@example.org, birthDate: 1999-11-02,
         password: "$password"}
      - {memberNumber: "108", name: Gia Esempio, email: gia@example.org, birthDate: 1993-04-14,
         password: "$password"}
      - {memberNumber: "109", name: Hugo Exemple, email: hugo@example.org, birthDate: 1959-08-08,
         password: "$password"}
      - {memberNumber: "110", name: Ines Ejemplo, email: ines@example.org, birthDate: 2001-02-27,
         password: "$password"}
      - {memberNumber: "111", name: Jon Sample, email: jon@example.org, birthDate: 2011-06-12,
         password: "$password"}
      - {memberNumber: "112", name: Kim Muster, email: kim@example.org, birthDate: 2010-10-05,
         password: "$password"}
    products:
      plans:
        - {name: junior, members: ["111", "112"]}
      wallets:
        - {member: "101", openingBalance: 4000}
        - member: "102"
          openingBalance: 8000
          entries:
            - {date: $lastWeek, amount: 5000, note: Paid in at the bar}
            - {date: $lastWeek, amount: -800, note: Court 2 with Ben}
        - {member: "103", openingBalance: 6000}
        - {member: "104", openingBalance: 4550}
        - {member: "105", openingBalance: 12000}
        - {member: "106", openingBalance: 2500}
        - {member: "107", openingBalance: 5200}
        - {member: "108", openingBalance: -650, creditLine: 3000}
        - {member: "109", openingBalance: 9800}
        - {member: "110", openingBalance: 3100}
        - {member: "111", openingBalance: 1500}
        - {member: "112", openingBalance: 2000}
    players:
      levels:
        - {member: "101", level: 5.5}
        - {member: "102", level: 5}
        - {member: "103", level: 5.5}
        - {member: "104", level: 6}
        - {member: "105", level: 4.5}
        - {member: "106", level: 3}
        - {member: "107", level: 7.5}
        - {member: "108", level: 4}
        - {member: "109", level: 3.5}
        - {member: "110", level: 8}
        - {member: "111", level: 2.5}
        - {member: "112", level: 4}
    facilities:
      openingHours: {opens: "07:00", closes: "23:00"}
      categories:
        - {externalId: clay, name: Outdoor, surface: Clay}
        - {externalId: hall, name: Hall, surface: Hard, indoor: true}
      courts:
        - {externalId: "1", name: Court 1, category: clay, pricePerHour: 1200}
        - {externalId: "2", name: Court 2, category: clay, pricePerHour: 1200}
        - {externalId: "3", name: Court 3, category: clay, pricePerHour: 1200}
        - {externalId: "4", name: Court 4, category: hall, pricePerHour: 2000}
      blocks:
        - {externalId: juniors, title: Junior training, courts: ["2", "3"], from: $today,
           weekdays: [monday, wednesday, friday], startTime: "15:00", endTime: "17:00"}
        - {externalId: league, title: League matches, courts: ["1", "2"], from: $today,
           weekdays: [saturday, sunday], startTime: "10:00", endTime: "14:00"}
      prices:
        guestFee: 500
        rates:
          - {plan: junior, pricePerHour: 600}
          - {category: clay, startTime: "17:00", pricePerHour: 1600}
          - {category: hall, startTime: "17:00", pricePerHour: 2600}
    content:
      tags:
        - {externalId: events, title: Events}
        - {externalId: courts, title: Courts}
      news:
        - externalId: doubles-night
          title: Doubles night is back
          date: $today
          tags: [events]
          body: >
            Every level is welcome. Post a request for four players, or join one on the board,
            and the court is booked as soon as the fourth accepts.
          file:
            name: clay.png
            base64: |
              iVBORw0KGgoAAAANSUhEUgAAAeAAAAEOAgMAAAAs9Cz0AAAACVBMVEWwVDLHZT769euOHOG3AAAAuklEQVR4
              2u3cywmAMBBAwZAeTRFWkSZSRKzSi1fB+CGGzLvLXFZYEDcESZIkSZI0ZDGDwWBwZzhun5fBneG6tJVK4wMr
              GAwGg8FgsJ3LlnlMRGkfrlRfmGowGAwGg8FgMBgMBoPBYDAYDAaDwWAwGAwG/wu+84UaPBbsdQKDwWAwGAwG
              g8FgMBgMBoPBYDAYDAaDweDJYL/zu1Z1fbhOcpYDDAaDwWCwnWs+2IlhMBg8ASxJkiRJkh62A4l63y9kOwX/
              AAAAAElFTkSuQmCC
        - externalId: hall
          title: A new surface in the hall
          date: $lastWeek
          tags: [courts]
          body: Court 4 is open again. Please bring clean shoes with light soles.
          file:
            name: hall.png
            base64: |
              iVBORw0KGgoAAAANSUhEUgAAAeAAAAEOAgMAAAAs9Cz0AAAACVBMVEUublQwYKD1+Po5ime1AAAAuklEQVR4
              2u3cywmAMBBAwZAeTRFWkSZSRKzSi1fB+CGGzLvLXFZYEDcESZIkSZI0ZDGDwWBwZzhun5fBneG6tJVK4wMr
              GAwGg8FgsJ3LlnlMRGkfrlRfmGowGAwGg8FgMBgMBoPBYDAYDAaDwWAwGAwG/wu+84UaPBbsdQKDwWAwGAwG
              g8FgMBgMBoPBYDAYDAaDweDJYL/zu1Z1fbhOcpYDDAaDwWCwnWs+2IlhMBg8ASxJkiRJkh62A4l63y9kOwX/
              AAAAAElFTkSuQmCC
      documents:
        - externalId: rules
          title: Court rules
          tags: [courts]
          file:
            name: court-rules.txt
            text: |
              Sweep the clay and brush the lines after play.
              Cancel a booking that you will not use, so that someone else can play.
